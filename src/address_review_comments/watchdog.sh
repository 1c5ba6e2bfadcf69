# Ends a process group when its input closes: when we close it, or have ended in any way.
read -r group || exit
read -r _

# A member may have started a command in another group. Frozen, it cannot exit and lose that.
kill -s STOP -- "-$group" || exit
groups="-$group $(ps -A -o pid= -o ppid= -o pgid= | awk -v root="$group" '
    { parent[$1] = $2; pgid[$1] = $3 }
    END {
        for (pid in parent)
            for (above = parent[pid]; above + 0 > 1 && above in parent; above = parent[above])
                if (pgid[above] == root && pgid[pid] > 1) { print "-" pgid[pid]; break }
    }')"
kill -s TERM -- $groups
kill -s CONT -- "-$group"
sleep 2
kill -s KILL -- $groups
