# Downloads jars with Maven. Sourced, not run.

# download_jars HOME GROUP:ARTIFACT:VERSION...: HOME/libs gets those, and all that they depend on.
download_jars() {
  local home=$1 coordinates group artifact version
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>klog</groupId><artifactId>peer</artifactId><version>1</version><dependencies>'
    for coordinates in "${@:2}"; do
      IFS=: read -r group artifact version <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$home/pom.xml"
  # The rename keeps an interrupted download from passing for an installation.
  rm -rf "$home/libs.partial"
  mvn --batch-mode --quiet --file "$home/pom.xml" -DoutputDirectory="$home/libs.partial" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies </dev/null >"$home/maven.log" 2>&1 ||
    die "Maven failed: $(<"$home/maven.log")"
  rm -rf "$home/libs"
  mv "$home/libs.partial" "$home/libs"
}
