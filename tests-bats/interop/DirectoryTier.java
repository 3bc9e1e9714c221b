import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;

/**
 * A broker's tiered storage in the directory rsm.config.directory. A test makes the next read of a segment go
 * wrong by putting a file there: "fail" makes it fail, and "stall" makes it outlast the broker's patience.
 */
public class DirectoryTier implements RemoteStorageManager {
  private Path directory;

  @Override
  public void configure(Map<String, ?> settings) {
    directory = Path.of((String) settings.get("directory"));
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata segment, LogSegmentData data) throws RemoteStorageException {
    try {
      Files.copy(data.logSegment(), file(segment, "LOG"));
      Files.copy(data.offsetIndex(), file(segment, IndexType.OFFSET));
      Files.copy(data.timeIndex(), file(segment, IndexType.TIMESTAMP));
      Files.copy(data.producerSnapshotIndex(), file(segment, IndexType.PRODUCER_SNAPSHOT));
      ByteBuffer epochs = data.leaderEpochIndex().duplicate();
      byte[] bytes = new byte[epochs.remaining()];
      epochs.get(bytes);
      Files.write(file(segment, IndexType.LEADER_EPOCH), bytes);
      return Optional.empty();
    } catch (IOException error) {
      throw new RemoteStorageException(error);
    }
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start) throws RemoteStorageException {
    return fetchLogSegment(segment, start, segment.segmentSizeInBytes() - 1);
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int start, int last)
      throws RemoteStorageException {
    try {
      if (Files.deleteIfExists(directory.resolve("fail"))) throw new IOException("the test wants a failure");
      if (Files.deleteIfExists(directory.resolve("stall"))) Thread.sleep(3000);
      return new ByteArrayInputStream(Files.readAllBytes(file(segment, "LOG")), start, last + 1 - start);
    } catch (IOException | InterruptedException error) {
      throw new RemoteStorageException(error);
    }
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type) throws RemoteStorageException {
    try {
      return Files.newInputStream(file(segment, type));
    } catch (IOException error) {
      throw new RemoteResourceNotFoundException(error);
    }
  }

  /** The directory goes with the test. */
  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) {}

  @Override
  public void close() {}

  private Path file(RemoteLogSegmentMetadata segment, Object kind) {
    return directory.resolve(segment.remoteLogSegmentId().id() + "." + kind);
  }
}
