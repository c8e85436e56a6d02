#!/bin/sh
# Sends requests generated from the OpenAPI document to a throwaway server, and compares the answers with it.
# Arguments go to schemathesis. Routes that take a URL are left out, so that nothing calls a made-up one, and so are the endless streams.
set -eu
binary=${SKYLEDGER_TEST_BINARY:-bin/skyledger}
scratch=$(mktemp -d)
SKYLEDGER_ADMIN_TOKEN=$(basename "$scratch")
export SKYLEDGER_ADMIN_TOKEN

"$binary" serve --data "$scratch/data" --listen 127.0.0.1:0 --log-level error >"$scratch/out" 2>"$scratch/log" &
server=$!
trap 'kill $server; wait $server; cat "$scratch/log"; rm -r "$scratch"' EXIT
until url=$(grep -som1 'http://[0-9.:]*' "$scratch/out" | head -1) && [ -n "$url" ]; do
	kill -0 $server
	sleep 0.2
done
"$binary" simulate --url "$url" --token "$SKYLEDGER_ADMIN_TOKEN" --drones 5 --duration 5s >/dev/null

# One of each resource has the id "known", so that requests get past the 404.
post() { curl -sS --fail -o /dev/null -H "Authorization: Bearer $SKYLEDGER_ADMIN_TOKEN" "$url/api/v1$1" --json "$2"; }
circle='"geometry": {"type": "Point", "coordinates": [8, 47]}, "radiusM": 100'
post /users '{"id": "known", "roles": ["pilot"]}'
post /devices '{"id": "known", "kind": "drone", "ownerId": "known"}'
post /fences '{"id": "known", "kind": "restricted", "start": "2020-01-01T00:00:00Z", '"$circle"'}'
post /rules '{"id": "known", "type": "OVERSPEED", "deviceKinds": ["drone"], "above": 20}'
post /plans '{"id": "known", "deviceId": "known", "pilotId": "known",
  "volumes": [{"start": "2040-01-01T00:00:00Z", "end": "2040-01-01T01:00:00Z", '"$circle"'}]}'
post /telemetry '{"deviceId": "known", "ts": '"$(date +%s)"'000, "lng": 8, "lat": 47, "alt": 50, "speed": 30, "eventType": "SOS", "rpm": 9}'

cd "$scratch"
cat >schemathesis.toml <<'END'
# Made-up values for these would stop most requests at the door.
[parameters]
after = ""
cursor = ""
If-Match = ""
Idempotency-Key = ""
"path.id" = "known"
"path.name" = "tracks"

[[operations]]
include-path-regex = "/alerts/"
parameters = { "path.id" = "known.1" }

[[operations]]
include-path-regex = "/tenants/"
parameters = { "path.id" = "default" }
END
nice "${SCHEMATHESIS:-schemathesis}" run "$url/openapi.json" --header "Authorization: Bearer $SKYLEDGER_ADMIN_TOKEN" \
	--exclude-path-regex '/webhooks|/tiles$|/stream$' --max-redirects 0 --workers 1 --max-time 300 --request-timeout 30 \
	--suppress-health-check all \
	--checks not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance,ignored_auth \
	"$@"
