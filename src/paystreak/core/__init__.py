"""What every layer stands on: schemas, the estimator base, model files, threads and errors."""
