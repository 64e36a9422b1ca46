import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import weka.core.Attribute;
import weka.core.Instances;

/** Prints the table that Weka reads from each ARFF file named, with text as hexadecimal UTF-8. */
public class Describe {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            Instances data = new Instances(new FileReader(path, StandardCharsets.UTF_8));
            StringBuilder out = new StringBuilder();
            for (int j = 0; j < data.numAttributes(); j++) {
                Attribute attribute = data.attribute(j);
                out.append(hex(attribute.name()));
                for (int i = 0; i < data.numInstances(); i++) {
                    double value = data.instance(i).value(j);
                    out.append(',').append(
                        Double.isNaN(value) ? "?"
                        : attribute.isNumeric() ? Double.toString(value)
                        : attribute.value((int) value).startsWith("*WEKA*DUMMY") ? "?"
                        : hex(attribute.value((int) value)));
                }
                out.append(';');
            }
            for (int i = 0; i < data.numInstances(); i++) {
                out.append(',').append(data.instance(i).weight());
            }
            System.out.println(out);
        }
    }

    static String hex(String text) {
        return "x" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
    }
}
