#!/bin/sh
# Installs the servers of the test stack under .tools, leaving alone those already there.
# Arguments choose among conda (Redis, MongoDB and MySQL), kafka and mariadb; the default is all.
set -eu
cd "$(dirname "$0")/.."

kafka_version=4.1.1
# Debian keeps only its latest patch releases, so only the series can be pinned.
mariadb_version='1:10.11.*'

install_conda() {
	scripts/install-conda.sh .tools/servers redis-server=8.8.0 mongodb=8.3.7 mysql-server=9.6.0
}

install_kafka() {
	[ ! -f ".tools/kafka/kafka_2.13-$kafka_version.jar" ] || return 0
	mvn --batch-mode --quiet --file scripts/kafka.pom.xml \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
		-Dkafka.version="$kafka_version" -DincludeScope=runtime -DoutputDirectory="$staging/kafka"
	publish kafka
}

# conda-forge's mariadb is only a client. Debian's packages are unpacked, so that no service starts.
install_mariadb() {
	[ ! -d .tools/mariadb ] || return 0
	if ! apt-cache show "mariadb-server-core=$mariadb_version" 2>/dev/null | grep -q '^Package:'; then
		echo "$0: skipping MariaDB, as apt offers no $mariadb_version. Set SKYLEDGER_TEST_MARIADB to test on it." >&2
		return 0
	fi
	(
		cd "$staging"
		apt-get download -qq "mariadb-server-core=$mariadb_version" "mariadb-client-core=$mariadb_version" \
			libaio1 libnuma1 liburing2
		for package in *.deb; do
			dpkg -x "$package" unpacked
		done
		mv unpacked/usr mariadb
		mv mariadb/lib/*-linux-gnu/* mariadb/lib
	)
	publish mariadb
}

# publish moves a finished folder into place, so that an interrupted install never looks complete.
publish() {
	rm -rf ".tools/$1"
	mv "$staging/$1" .tools
}

mkdir -p .tools
staging=$(mktemp -d "$PWD/.tools/staging.XXXXXX")
trap 'rm -rf "$staging"' EXIT

[ $# -gt 0 ] || set -- conda kafka mariadb
for part; do
	"install_$part" >&2
done
