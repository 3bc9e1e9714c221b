# Certificates, keys and users, in the test's directory. Load it after `support`.

# make_authority NAME: NAME.pem and NAME.pem.key.
make_authority() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -days 2 -subj "/CN=$1" \
    -keyout "$1.pem.key" -out "$1.pem" 2>/dev/null
}

# make_certificate NAME AUTHORITY [ALTERNATIVE_NAME]: NAME.crt and NAME.crt.key, and both in NAME.pem. Its
# subject is CN=NAME,O=Test.
make_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -days 2 -subj "/O=Test/CN=$1" \
    -CA "$2.pem" -CAkey "$2.pem.key" -addext basicConstraints=CA:FALSE \
    -addext "subjectAltName=${3-IP:127.0.0.1}" -keyout "$1.crt.key" -out "$1.crt" 2>/dev/null
  cat "$1.crt.key" "$1.crt" >"$1.pem"
}

# Writes server.conf, with TLS, all mechanisms and CURVE, and the super user admin.
configure_security() {
  make_authority ca
  make_certificate server ca
  klog-cluster keygen server
  cat >server.conf <<CONF
ssl.keystore.location=$PWD/server.pem
sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512,PLAIN
curve.key.location=$PWD/server.key
super.users=User:admin
login.timeout.ms=2m
CONF
}

# add_user TARGET NAME [OPTION...]: with the password NAME-secret and a key. NAME.conf serves for both transports.
add_user() {
  klog-cluster keygen "$2"
  klog-cluster user add "$1" "$2" --key "$2.pub" --password-file - "${@:3}" <<<"$2-secret"
  cat >"$2.conf" <<CONF
security.protocol=SASL_SSL
ssl.ca.location=$PWD/ca.pem
sasl.username=$2
sasl.password=$2-secret
curve.key.location=$PWD/$2.key
curve.server.key.location=$PWD/server.pub
CONF
}

# kcat_as USER MECHANISM ARGUMENT...
kcat_as() {
  kcat -b "$BROKER" -m 60 -X security.protocol=SASL_SSL -X ssl.ca.location=ca.pem -X "sasl.mechanism=$2" \
    -X "sasl.username=$1" -X "sasl.password=$1-secret" "${@:3}"
}

# has_logged TEXT
has_logged() {
  grep -qF -- "$1" "$BATS_TEST_TMPDIR/server.log"
}
