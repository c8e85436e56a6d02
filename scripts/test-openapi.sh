#!/bin/sh
# Sends requests generated from the OpenAPI document to a throwaway server, and compares the answers with it.
# Arguments go to schemathesis. Webhooks are left out, since the server would call their URLs, and so are the endless streams.
set -eu
binary=${SKYLEDGER_TEST_BINARY:-bin/skyledger}
scratch=$(mktemp -d)
SKYLEDGER_ADMIN_TOKEN=$(basename "$scratch")
export SKYLEDGER_ADMIN_TOKEN

"$binary" serve --data "$scratch/data" --listen 127.0.0.1:0 --log-level error >"$scratch/out" 2>"$scratch/log" &
server=$!
trap 'kill $server; wait $server; cat "$scratch/log"; rm -r "$scratch"' EXIT
until url=$(grep -om1 'http://[0-9.:]*' "$scratch/out" | head -1) && [ -n "$url" ]; do
	kill -0 $server
	sleep 0.2
done
"$binary" simulate --url "$url" --token "$SKYLEDGER_ADMIN_TOKEN" --drones 5 --duration 5s >/dev/null

cd "$scratch"
# Made-up values for these would stop most requests at the door.
printf '[parameters]\nafter = ""\ncursor = ""\nIf-Match = ""\nIdempotency-Key = ""\n' >schemathesis.toml
nice "${SCHEMATHESIS:-schemathesis}" run "$url/openapi.json" --header "Authorization: Bearer $SKYLEDGER_ADMIN_TOKEN" \
	--exclude-path-regex '/webhooks|/stream$' --max-redirects 0 --workers 1 --max-time 300 --request-timeout 30 \
	--suppress-health-check all \
	--checks not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance,ignored_auth \
	"$@"
