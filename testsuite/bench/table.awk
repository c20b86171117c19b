# Takes lines of "workload tool figure value", sorted by value, and prints medians and ratios.
# Exits with 1 if a figure is under 2x or over its limit, or if a sample was lost.
{
	values[$1, $2, $3, ++count[$1, $2, $3]] = $4
	if ($3 ~ /^(ratio|limit):/ && !listed[$1, $3]++)
		figures[$1] = figures[$1] " " $3
}

function median(workload, tool, figure,    n) {
	n = count[workload, tool, figure]
	return (values[workload, tool, figure, int((n + 1) / 2)] + \
		values[workload, tool, figure, int(n / 2) + 1]) / 2
}

function row(workload, figure, title, goal,    ours, theirs) {
	ours = median(workload, "opsis", figure)
	theirs = median(workload, "perf", figure)
	printf "  %-32s %9.3f %9.3f %7.1fx %5dx\n", title, ours, theirs, theirs / ours, goal
	if (theirs < 2 * ours)
		short = 1
}

function limit(title, value, most) {
	printf "  %-32s %9.3f %9s\n", title, value, most
	if (value > most)
		short = 1
}

function added(figure) {
	return median("methods", 200000, figure) - median("methods", 100, figure)
}

function methods() {
	printf "%-34s %9s %9s\n", "200,000 methods", "opsis", "limit"
	limit("a load, in the runtime (ns)", median("methods", "opsis", "load"), 300)
	limit("the recorder's added CPU (s)", added("cpu"), 1)
	limit("the recorder's added memory (MB)", added("memory"), 100)
}

function images(    speed) {
	printf "%-34s %9s %9s\n", "embedded images", "opsis", "limit"
	speed = median("images", "opsis", "speed")
	printf "  %-32s %9.3f %9s\n", "the speed of a scan (GB/s)", speed, "over 1"
	if (speed < 1)
		short = 1
	limit("its peak memory (MB)", median("images", "opsis", "memory"), 32)
	limit("a report's opens of each image", median("images", "opsis", "opens"), 1)
}

function regions() {
	printf "%-34s %9s %9s\n", "regions", "opsis", "limit"
	limit("a task, begin and end (ns)", median("regions", "opsis", "task"), 100)
	limit("a mark, recorded (ns)", median("regions", "opsis", "mark"), 50)
	limit("a mark, not recorded (ns)", median("regions", "bare", "mark"), 6)
	limit("--regions on ten million (s)", median("regions", "opsis", "report"), 1)
	limit("most tasks lost in a round", values["regions", "opsis", "lost", count["regions", "opsis", "lost"]], 0)
}

# The figures of a file in cases/ are named KIND:GOAL:TITLE.
function self_described(workload,    all, n, i, parts) {
	printf "%-34s %9s %9s %8s %6s\n", workload, "opsis", "perf/limit", "ratio", "goal"
	n = split(figures[workload], all)
	for (i = 1; i <= n; i++) {
		split(all[i], parts, ":")
		gsub(/_/, " ", parts[3])
		if (parts[1] == "ratio")
			row(workload, all[i], parts[3], parts[2])
		else
			limit(parts[3], median(workload, "opsis", all[i]), parts[2] + 0)
	}
}

END {
	total = split(workloads, names)
	for (i = 1; i <= total; i++) {
		name = names[i]
		if (name == "methods")
			methods()
		if (name == "images")
			images()
		if (name == "regions")
			regions()
		if (name in figures)
			self_described(name)
		if (name ~ /^(methods|images|regions)$/ || name in figures)
			continue
		printf "%-34s %9s %9s %8s %6s\n", name, "opsis", "perf", "ratio", "goal"
		row(name, "table", "end to symbol table (s)", 5)
		row(name, "stacks", "end to all stacks (s)", 5)
		row(name, "cpu", "the profiler's own CPU (s)", 5)
		row(name, "memory", "peak memory of writing out (MB)", 5)
		row(name, "stored", "stored (MB)", 50)
		printf "  %-32s %9.3f %9.3f   (alone %.3f%s)\n",
			"the workload (s)", median(name, "opsis", "workload"),
			median(name, "perf", "workload"), median(name, "bare", "workload"),
			count[name, "floor", "workload"] ? \
				sprintf(", perf with no stacks %.3f", median(name, "floor", "workload")) : ""
		lost = values[name, "opsis", "lost", count[name, "opsis", "lost"]]
		printf "  %-32s %9d\n\n", "most samples lost in a round", lost
		if (lost > 0)
			short = 1
	}
	exit short
}
