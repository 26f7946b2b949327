import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hive.streaming.HiveStreamingConnection;
import org.apache.hive.streaming.StrictDelimitedInputWriter;

/** Writes a file's lines from memory, over and over, as culvert does, to each table in turn. It prints the total after each commit. */
public class StreamingDriver {
  public static void main(String[] args) throws Exception {
    String metastore = args[0], database = args[1], partition = args[3], codec = args[4];
    String[] tables = args[2].split(",");
    long total = Long.parseLong(args[5]), perCommit = Long.parseLong(args[6]);
    byte[][] rows = Files.lines(Paths.get(args[7])).map(line -> line.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);

    HiveConf conf = new HiveConf();
    conf.set("hive.metastore.uris", metastore);
    long done = 0;
    for (String table : tables) {
      HiveStreamingConnection connection = HiveStreamingConnection.newBuilder()
          .withDatabase(database)
          .withTable(table)
          .withStaticPartitionValues(partition.isEmpty() ? null : Arrays.asList(partition.replaceAll("\\w+=", "").split("/")))
          .withRecordWriter(StrictDelimitedInputWriter.newBuilder().withFieldDelimiter('|').build())
          // With them it writes no compression, dictionaries or row index; without them, ZLIB and both.
          .withStreamingOptimizations(codec.equals("none"))
          .withTransactionBatchSize(1)
          .withHiveConf(conf)
          .connect();
      for (long last = done + total / tables.length; done < last; ) {
        connection.beginTransaction();
        for (long end = Math.min(last, done + perCommit); done < end; done++) connection.write(rows[(int) (done % rows.length)]);
        connection.commitTransaction();
        System.out.println("committed " + done);
      }
      connection.close();
    }
    System.exit(0);
  }
}
