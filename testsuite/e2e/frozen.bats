# Sessions that earlier releases wrote. testsuite/sessions/README.md says what may change.

load common

FROZEN=$BATS_TEST_DIRNAME/../sessions

# replays SESSION TRANSCRIPT
replays() {
	local command
	sed -n 's/^\$ //p' "$2" | while read -r command; do
		echo "\$ $command"
		DEBUGINFOD_URLS='' bash -c "$command --session-dir \"\$0\"" "$1" 2>&1
	done >replayed
	[ -s replayed ]
	diff -u "$2" replayed
}

@test "native code, in format 1" { replays "$FROZEN/1/native" "$FROZEN/1/native.txt"; }
@test "generated code, in format 1" { replays "$FROZEN/1/jit" "$FROZEN/1/jit.txt"; }
@test "embedded images, in format 1" { replays "$FROZEN/1/embedded" "$FROZEN/1/embedded.txt"; }
@test "regions, in format 1" { replays "$FROZEN/1/regions" "$FROZEN/1/regions.txt"; }
@test "a loss, a binding and a kept vDSO, in format 1" { replays "$FROZEN/1/rare" "$FROZEN/1/rare.txt"; }
@test "arcs, in format 1" { replays "$FROZEN/1/arcs" "$FROZEN/1/arcs.txt"; }
@test "an archive, in format 1" { replays "$FROZEN/1/archive.zip" "$FROZEN/1/archive.txt"; }

@test "today's writer loses nothing of them in an import" {
	local name
	for name in native jit embedded regions rare arcs; do
		opsis import --session-dir $name "$FROZEN/1/$name"
		replays $name "$FROZEN/1/$name.txt"
	done
}

@test "a newer version is refused by name, in whichever file" {
	local file command
	for file in manifest tasks images/0; do
		cp -r --no-preserve=mode "$FROZEN/1/native" newer
		printf '\2' | dd of=newer/$file bs=1 seek=6 conv=notrunc status=none
		for command in 'report --session-dir' 'opreport --session-dir' 'diff newer' import; do
			# shellcheck disable=SC2086 # It is several words.
			run -1 opsis $command newer
			holds "$output" 'format version 2, and this opsis reads up to 1; use a newer opsis'
		done
		rm -r newer
	done
}
