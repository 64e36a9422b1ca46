import java.io.BufferedReader;
import java.io.FileReader;
import java.util.Arrays;
import weka.associations.AbstractAssociator;
import weka.associations.Apriori;
import weka.classifiers.Classifier;
import weka.clusterers.AbstractClusterer;
import weka.clusterers.Clusterer;
import weka.core.Instances;

/**
 * Usage: TRAIN.arff TEST.arff CLASS OPTION... Warms up on a tenth of the rows, then prints the
 * seconds of one fit and a figure to check it by: accuracy on TEST, or the clusters or rules found.
 */
public class WekaTimer {
    static Instances read(String path) throws Exception {
        return new Instances(new BufferedReader(new FileReader(path)));
    }

    static Object fit(String[] arguments, Instances data) throws Exception {
        String name = arguments[2];
        String[] options = Arrays.copyOfRange(arguments, 3, arguments.length);
        if (name.contains(".clusterers.")) {
            Clusterer model = AbstractClusterer.forName(name, options);
            model.buildClusterer(data);
            return model;
        }
        if (name.contains(".associations.")) {
            Apriori model = (Apriori) AbstractAssociator.forName(name, options);
            model.buildAssociations(data);
            return model;
        }
        data.setClassIndex(data.numAttributes() - 1);
        Classifier model = Classifier.forName(name, options);
        model.buildClassifier(data);
        return model;
    }

    static double figure(Object model, Instances test) throws Exception {
        if (model instanceof Clusterer) return ((Clusterer) model).numberOfClusters();
        if (model instanceof Apriori) return ((Apriori) model).getAllTheRules()[0].size();
        test.setClassIndex(test.numAttributes() - 1);
        double right = 0;
        for (int i = 0; i < test.numInstances(); i++) {
            double predicted = ((Classifier) model).classifyInstance(test.instance(i));
            if (predicted == test.instance(i).classValue()) right++;
        }
        return right / test.numInstances();
    }

    public static void main(String[] arguments) throws Exception {
        Instances data = read(arguments[0]);
        fit(arguments, new Instances(data, 0, data.numInstances() / 10));
        long start = System.nanoTime();
        Object model = fit(arguments, data);
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.println(seconds + " " + figure(model, read(arguments[1])));
    }
}
