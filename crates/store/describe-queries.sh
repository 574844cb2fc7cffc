#!/usr/bin/env bash
# Rewrites .sqlx, the description of each query, from a throwaway Postgres with the migrations applied.
# The product's own private Postgres cannot serve here: this crate does not compile until we are done.
set -euo pipefail
cd "$(dirname "$0")"

for bin in /usr/lib/postgresql/*/bin /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin; do
    PATH=$PATH:$bin
done
initdb=$(command -v initdb) || { echo "This needs Postgres: install it, or put initdb on PATH." >&2; exit 1; }
bin=$(dirname "$(realpath "$initdb")")

work=$(mktemp -d /tmp/plumbline-sql.XXXXXX)
server() { (cd / && "$@"); }
if [ "$(id -u)" = 0 ]; then
    chown nobody "$work"
    server() { (cd / && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"); }
fi
trap 'server "$bin/pg_ctl" stop -D "$work/data" -m immediate >/dev/null 2>&1 || true; rm -rf "$work"' EXIT

server "$bin/initdb" -D "$work/data" -U plumbline -A trust -E UTF8 --no-locale --no-sync >/dev/null
server "$bin/pg_ctl" start -s -D "$work/data" -l "$work/log" -o "-F -h '' -p 5432 -k $work"
url="postgres://plumbline@localhost:5432/postgres?host=$work&sslmode=disable"
for migration in ../../migrations/*.sql; do
    "$bin/psql" "$url" -qX1 -v ON_ERROR_STOP=1 -f "$migration"
done

# A new value of the first variable makes Cargo expand the macros again.
mkdir "$work/described"
PLUMBLINE_DESCRIBE_QUERIES=$work DATABASE_URL=$url SQLX_OFFLINE_DIR=$work/described \
    "${CARGO:-cargo}" check -p plumbline-store --lib

described=("$work"/described/query-*.json)
[ -e "${described[0]}" ] || { echo "No query was described, so .sqlx is unchanged." >&2; exit 1; }
rm -f .sqlx/query-*.json
cp "${described[@]}" .sqlx/
