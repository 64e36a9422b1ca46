import java.io.BufferedReader;
import java.io.FileReader;
import weka.classifiers.bayes.AODE;
import weka.core.Instances;

/** Prints the least of three times that Weka takes to fit AODE and score every row, and a checksum. */
public class AodeBaseline {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new BufferedReader(new FileReader(arguments[0])));
        data.setClassIndex(data.numAttributes() - 1);
        double least = Double.MAX_VALUE, sum = 0;
        for (int repeat = 0; repeat < 3; repeat++) {
            long start = System.nanoTime();
            AODE model = new AODE();
            model.buildClassifier(data);
            sum = 0;
            for (int i = 0; i < data.numInstances(); i++) {
                sum += model.distributionForInstance(data.instance(i))[1];
            }
            least = Math.min(least, (System.nanoTime() - start) / 1e9);
        }
        System.out.println(least + " " + sum);
    }
}
