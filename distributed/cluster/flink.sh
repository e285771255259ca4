#!/bin/bash
# Starts Apache Flink on loopback with two workers, and Beam's job server, runs a command, and stops them.
# The command finds lowrank-beam's flags in $FLINK_FLAGS, Flink's REST address in $FLINK_REST,
# and the logs and process ids in the folder $FLINK_RUN. It needs bin/lowrank-beam and bin/beam-boot.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
port=${FLINK_PORT:-18081} # and the next two

command -v mvn >/dev/null || "$root/scripts/packages.sh" default-jre-headless maven
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lowrank/flink
if ! cmp -s "$here/pom.xml" "$cache/pom.xml" || [ ! -e "$cache/flink.jar" ]; then
	rm -rf "$cache" && mkdir -p "$cache" && cp "$here/pom.xml" "$cache"
	mvn --quiet --batch-mode --file "$cache/pom.xml" package >&2
	mv "$cache/target/cluster-0.jar" "$cache/flink.jar"
fi

run=$(mktemp -d) waited=0
stop() {
	status=$?
	for group in $(jobs -p); do kill -KILL -- "-$group" 2>/dev/null || true; done
	wait 2>/dev/null
	# Beam's boot program leaves a copy of the worker behind for each job.
	for copy in /tmp/bin*/worker; do
		if [ "$copy" -nt "$run/config.yaml" ] && cmp -s "$copy" "$root/bin/lowrank-beam"; then rm -r "$(dirname "$copy")"; fi
	done
	if [ $status = 0 ]; then rm -rf "$run"; else echo "Flink's logs are in $run" >&2; fi
}
trap stop EXIT

cat >"$run/config.yaml" <<END
jobmanager: {rpc: {address: localhost, port: $((port + 1))}, bind-host: localhost}
rest: {address: localhost, bind-address: localhost, port: $port}
heartbeat: {interval: 2 s}
classloader.resolve-order: parent-first
io.tmp.dirs: $run
taskmanager:
  {host: localhost, bind-host: localhost, numberOfTaskSlots: 1, cpu.cores: 1, memory: {
    task: {heap.size: 512m, off-heap.size: 0m}, framework: {heap.size: 128m, off-heap.size: 128m},
    managed.size: 512m, network: {min: 128m, max: 128m},
    jvm-metaspace.size: 256m, jvm-overhead: {min: 192m, max: 192m}}}
END

# Each worker's Go process gets a folder of its own, and half of the cores.
cat >"$run/boot" <<END
#!/bin/sh
cd "\$(mktemp -d "$run/boot-XXXXXX")"
GOMAXPROCS=$((($(nproc) + 1) / 2)) exec "$root/bin/beam-boot" --semi_persist_dir="\$PWD" "\$@"
END
chmod +x "$run/boot"

# NO_GCE_CHECK keeps Beam's Google libraries from looking for a metadata server.
java() {
	cd "$run"
	NO_GCE_CHECK=true FLINK_CONF_DIR=$run exec java -Xmx1g -XX:+UseSerialGC -Djava.io.tmpdir="$run" -Dorg.slf4j.simpleLogger.showDateTime=true \
		--add-opens=java.base/java.{lang,util,nio,util.concurrent.atomic}=ALL-UNNAMED -cp "$cache/flink.jar" "$@"
}
worker() {
	while true; do # as a supervisor would, start it again if it is killed
		(java org.apache.flink.runtime.taskexecutor.TaskManagerRunner --configDir "$run") &
		echo $! >"$run/$1.pid"
		wait $! || sleep 1
	done
}
set -m # a process group for each
(java org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint --configDir "$run") &>"$run/jobmanager.log" &
worker worker-1 &>"$run/worker-1.log" &
worker worker-2 &>"$run/worker-2.log" &
(java org.apache.beam.runners.flink.FlinkJobServerDriver --flink-master "localhost:$port" --flink-conf-dir "$run" \
	--job-host localhost --job-port $((port + 2)) --artifact-port 0 --expansion-port -1 --artifacts-dir "$run/artifacts") &>"$run/jobserver.log" &
set +m

until [ "$(cat "$run"/worker-?.log | grep -c 'Successful registration')" -ge 2 ] && grep -q 'JobService started' "$run/jobserver.log"; do
	[ $((++waited)) -lt 120 ] || { echo "Flink did not start" >&2 && exit 1; }
	sleep 1
done

export FLINK_RUN=$run FLINK_REST=http://localhost:$port
export FLINK_FLAGS="--runner flink --endpoint localhost:$((port + 2)) --parallelism 2 --environment_type process \
--environment_config {\"command\":\"$run/boot\"} --worker_binary $root/bin/lowrank-beam"
"$@"
