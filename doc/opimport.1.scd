opimport(1)

# NAME

opimport - convert an OProfile sample file from another machine, or import sessions

# SYNOPSIS

*opimport* [*-a* _abi_] [*-f*] [*-V*] *-o* _output_ _sample-file_

*opimport* [*--session-dir* _dir_] _path_...

# DESCRIPTION

With *-o*, writes one sample file in this machine's byte order and word size, in the
same version of the format. A *.jo* file is copied. opsis itself reads foreign
sessions as they are, so only other readers need this.

Without *-o*, it is *opsis-import*(1), with _oprofile\_data_ as the default folder.

# OPTIONS

*-o*, *--output* _file_
	Where to write the converted file.

*-a*, *--abi* _file_
	Check the sample file against its session's _abi_ file. It is not needed.

*-f*, *--force*
	Convert even a file that has this machine's layout, which is otherwise an error.

*-V*, *--verbose*
	Say what layout the file has.

*--session-dir*, *-R*, *--root*, *-p*, *--image-path*, *--debug-dir*, *--source-map*
	As in *opsis-import*(1).

# EXAMPLE

```
$ opimport -V -o native SPU_CYCLES.100000.0.all.all.0
opsis: SPU_CYCLES.100000.0.all.all.0: format 0x11, big-endian, a header of 88 bytes
```

# SEE ALSO

*opsis-import*(1), *opreport*(1), and _importing.md_ in the manual.
