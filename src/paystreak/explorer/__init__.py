"""The product in a browser: what `paystreak explore` serves. It has no public names."""
