#!/bin/sh
# Writes the secrets that compose.yaml needs, and never overwrites them.
set -euC
umask 077
file="$(dirname "$0")/../.env"
{
  echo "FIXPOINT_ENCRYPTION_KEY=$(openssl rand -base64 32)"
  for name in MONGODB_ROOT MONGODB MONGODB_READONLY POSTGRES; do echo "${name}_PASSWORD=$(openssl rand -hex 24)"; done
} >"$file"
echo "Wrote $file. Keep a copy of FIXPOINT_ENCRYPTION_KEY apart from your backups."
