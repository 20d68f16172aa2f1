#!/usr/bin/env bash
# run.sh FOLDER [PATH...] runs scenarios on the embedded cluster and on kind, with the programs in FOLDER.
# With no path it runs those tagged @kind, and then checks the cluster's own guarantees.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
. "$here/common.sh"

if ! docker version >/dev/null 2>&1; then
	[ -z "${LBSIM_KIND_ENGINE:-}" ] || die "the Docker engine does not answer"
	say "there is no Docker engine, so one is started in a network namespace of its own"
	LBSIM_KIND_ENGINE=own exec "$here/engine.sh" "$0" "$@"
fi
bin=$(cd "$1" && pwd)
shift
export LBSIM_KIND_NAME=lbsim-e2e-$$ LBSIM_KIND_AGENT=$bin/lbsim-agent
kind=(--kind-name "$LBSIM_KIND_NAME" --kind-image "${LBSIM_KIND_IMAGE:-}")
clusters=${LBSIM_KIND_CLUSTERS:-2}
if [ $# -gt 0 ]; then
	exec "$bin/lbsim" run --cluster embedded,kind "${kind[@]}" --kind-clusters "$clusters" --format progress "$@"
fi

containers() { docker ps --all --quiet --filter label=io.x-k8s.kind.cluster --filter "name=^$LBSIM_KIND_NAME-"; }
log=$(mktemp)
trap 'containers | xargs -r docker rm --force --volumes >/dev/null; rm -f "$log"' EXIT
fail() { cat "$log" >&2; say "$*"; exit 1; }

say "a missing image gives one line and status 2"
status=0
"$bin/lbsim" run --cluster kind --kind-image lbsim.invalid/missing:1 scenarios/basics 2>"$log" || status=$?
[[ $status = 2 && $(grep -vc '^kind: ' "$log") = 1 ]] || fail "the status is $status"

say "an interrupted start leaves no container"
"$bin/lbsim" run --cluster kind "${kind[@]}" --kind-nodes 1 scenarios/basics 2>"$log" &
until [ -n "$(containers)" ]; do
	kill -0 $! || fail "lbsim ended before it had made a container"
	sleep 0.5
done
kill -TERM $!
status=0
wait $! || status=$?
[[ $status = 130 && -z $(containers) ]] || fail "the status is $status, and these are left: $(containers)"

say "the tagged scenarios pass on both clusters"
"$bin/lbsim" run --cluster embedded,kind "${kind[@]}" --kind-clusters "$clusters" --keep --format progress --tags @kind features scenarios | tee "$log"
! grep -q skipped "$log" || die "a tagged scenario was skipped"

say "no simulated packet leaves the cluster"
"$bin/kind.test" -test.run '^TestNoPacketLeavesTheCluster$'
