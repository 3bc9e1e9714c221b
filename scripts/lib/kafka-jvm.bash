# Installs Apache Kafka's jars, and starts JVMs on them. Part of scripts/kafka.

readonly kafka_version=4.1.1
readonly kafka_home=${cache:?}/kafka-$kafka_version
readonly class_archive=$kafka_home/classes.jsa
# An installation without it was made from a shorter list of dependencies.
readonly last_jar=$kafka_home/libs/connect-mirror-$kafka_version.jar

install_kafka() {
  [[ ! -f $last_jar ]] || ! command -v java >/dev/null || return 0
  "${root:?}/scripts/install-packages" interop
  mkdir -p "$kafka_home"
  (
    flock 9
    [[ -f $last_jar ]] || download_kafka
  ) 9>"$kafka_home/install.lock"
}

download_kafka() {
  say "installing Apache Kafka $kafka_version into $kafka_home"
  rm -f "$class_archive"
  download_jars "$kafka_home" \
    org.apache.kafka:{kafka_2.13,kafka-tools,kafka-streams,connect-file,connect-mirror}:$kafka_version \
    org.slf4j:slf4j-simple:1.7.36
}

# Notes which classes a short session loads, and stores them parsed and verified for later JVMs to map.
archive_classes() (
  [[ ! -f $class_archive ]] || return 0
  say "archiving Kafka's classes, so that its programs start faster"
  scratch=$(mktemp -d "$kafka_home/training.XXXXXX")
  trap 'kill_broker "$scratch"; rm -rf "$scratch"' EXIT

  JDK_JAVA_OPTIONS="\"-XX:DumpLoadedClassList=$scratch/%p.classes\"" run_sample_session "$scratch" \
    >"$scratch/output" 2>&1 || die "Kafka does not work: $(<"$scratch/output")"
  sed 's/ id: .*//' "$scratch"/*.classes | awk '!seen[$0]++' >"$scratch/list"
  (exec_java -Xshare:dump -XX:SharedClassListFile="$scratch/list" -XX:SharedArchiveFile="$scratch/archive") >/dev/null
  mv "$scratch/archive" "$class_archive"
)

run_sample_session() {
  local state=$1 address
  address=$("$0" start "$state") &&
    "$0" topics --bootstrap-server "$address" --create --topic sample &&
    "$0" console-producer --bootstrap-server "$address" --topic sample <<<"a record" &&
    "$0" console-consumer --bootstrap-server "$address" --topic sample --from-beginning --max-messages 1 \
      --timeout-ms 60000 &&
    "$0" stop "$state"
}

# exec_java [JVM_OPTION...] CLASS [ARGUMENT...]: replaces this process, so that its id is the JVM's.
exec_java() {
  local tuning=(-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
  [[ ! -f $class_archive ]] || tuning+=(-XX:SharedArchiveFile="$class_archive")
  if [[ ${KLOG_KAFKA_JIT-} == full ]]; then
    tuning=(-Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:MaxInlineLevel=15)
  fi
  # The JVM's own warnings would go to stdout, among the data.
  exec java "${tuning[@]}" -Xlog:disable -XX:-UsePerfData \
    -Dorg.slf4j.simpleLogger.defaultLogLevel="${KLOG_KAFKA_LOG:-off}" \
    -Dorg.slf4j.simpleLogger.showDateTime=true \
    -Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory \
    -cp "$kafka_home/libs/*" "$@"
}
