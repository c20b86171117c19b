# Takes one case's lines of "case, kind, title, goal, ours, theirs", and prints the medians.
# A figure that misses its goal is marked. The status is 1 if one fails:
#   ratio              theirs over ours; it fails under 2
#   at_most, at_least  it fails past its goal
#   never              the largest of the rounds; it fails above 0
#   aim, figure        too noisy to fail, or with no goal
BEGIN { FS = "\t" }

function insert(side, title, value,    at) {
	for (at = rounds[title]; at > 1 && values[side, title, at - 1] > value; at--)
		values[side, title, at] = values[side, title, at - 1]
	values[side, title, at] = value
}

function median(side, title,    n) {
	n = rounds[title]
	return (values[side, title, int((n + 1) / 2)] + values[side, title, int(n / 2) + 1]) / 2
}

{
	name = $1
	if (!rounds[$3]++)
		titles[++count] = $3
	kinds[$3] = $2
	goals[$3] = $4
	insert("ours", $3, $5 + 0)
	insert("theirs", $3, $6 + 0)
}

function row(title, kind, goal,    ours, theirs, misses, fails) {
	ours = kind == "never" ? values["ours", title, rounds[title]] : median("ours", title)
	theirs = median("theirs", title)
	printf "  %-40s %10.3f", title, ours
	if (kind == "ratio") {
		printf " %10.3f %7.1fx %7sx", theirs, theirs / ours, goal
		misses = theirs < goal * ours
		fails = theirs < 2 * ours
	} else if (kind != "figure") {
		printf " %28s", (kind == "at_least" ? ">= " : "<= ") goal
		misses = kind == "at_least" ? ours < goal + 0 : ours > goal + 0
		fails = misses && kind != "aim"
	}
	print fails ? "  FAILS" : misses ? "  short" : ""
	return fails
}

END {
	printf "%-42s %10s %10s %8s %8s\n", name, "opsis", "perf", "ratio", "goal"
	for (i = 1; i <= count; i++)
		failures += row(titles[i], kinds[titles[i]], goals[titles[i]])
	print ""
	exit failures > 0
}
