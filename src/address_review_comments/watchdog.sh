# Ends a process group when its input closes: when we close it, or have ended in any way.
# With a second argument, it ends at once what that group's leader has detached, and nothing else.
# The first argument names a variable that all those processes have inherited.
mark=$1

# The group, what has the mark, and their descendants; but not the process $1 and its descendants.
started() {
    # Usually nothing is left, and Linux can tell that in a fraction of the time that ps takes.
    if [ -r /proc/self/environ ] && ! kill -s 0 -- "-$group"; then
        grep -qs "$mark=1" /proc/[0-9]*/environ || return
    fi
    ps axeww -o pid= -o ppid= -o pgid= -o command= |
        awk -v group="$group" -v mark="$mark" -v spared="$1" '
            { parent[$1] = $2; ours[$1] = $3 == group || index($0, " " mark "=1") }
            END {
                for (pid in parent) {
                    found = 0
                    for (up = pid; up + 0 > 1 && up in parent && up != spared; up = parent[up])
                        found = found || ours[up]
                    if (found && up != spared) print pid
                }
            }'
}

if [ "$2" ]; then
    group=$2
    # Frozen, they start no others while they are listed again.
    found=$(started "$group")
    [ "$found" ] || exit 0
    kill -s STOP $found
    kill -s KILL $found $(started "$group")
    exit
fi

read -r group || exit
read -r _

# A member may have started a command in another group. Frozen, it cannot exit and lose that.
kill -s STOP -- "-$group"
found=$(started none)
[ "$found" ] || kill -s 0 -- "-$group" || exit
kill -s TERM -- "-$group" $found
kill -s CONT -- "-$group"
sleep 2
kill -s KILL -- "-$group" $found $(started none)
