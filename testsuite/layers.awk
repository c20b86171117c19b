# Holds the #include lines to the table of folders in the architecture.
# Usage: awk -f layers.awk doc/architecture.md SOURCE...

function fail(text) {
	print FILENAME ":" FNR ": " text
	status = 1
}

function lies_in(path, place) { return path == place || index(path, place "/") == 1 }

function row_of(path, folder) {
	for (folder in rows)
		if (lies_in(path, folder))
			return rows[folder]
	return 0
}

# What stands in backquotes is at the even places.
function quoted(text, parts) { return split(text, parts, "`") }

function may_use(row, path, count, parts, i) {
	count = quoted(uses[row], parts)
	for (i = 2; i < count; i += 2)
		if (lies_in(path, parts[i]))
			return 1
	return 0
}

NR == FNR {
	in_table = /^\| Folder \|/ || (in_table && /^\|/)
	if (!in_table)
		next
	split($0, cells, "|")
	count = quoted(cells[2], folders)
	for (i = 2; i < count; i += 2)
		rows[folders[i]] = FNR
	uses[FNR] = cells[4]
	next
}

FNR == 1 && !(own = row_of(FILENAME)) { fail("its folder is not in the table") }

own && /^#[ \t]*include "[^"]*\// {
	split($0, words, "\"")
	used = row_of(words[2])
	if (used > own || (used != own && !may_use(own, words[2])))
		fail("its folder may not use " words[2])
}

END { exit status }
