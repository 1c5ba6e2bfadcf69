#!/bin/sh
# pi-acp starts this in place of pi. The user's arguments come quoted for the shell.
eval "set -- \"\$@\" $ADDREV_PI_ARGUMENTS"
exec "$ADDREV_PI_PROGRAM" "$@"
