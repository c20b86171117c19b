opsis-import(1)

# NAME

opsis-import - make a session from sample counts in CSV files

# SYNOPSIS

*opsis import* [_option_]... _file_...

# DESCRIPTION

Reads rows of *image*, *embedded_offset*, *address* and *samples*, and makes one
session of them, which *opsis-report*(1) reads. A _file_ of *-* is standard input.

The offset is that of *opsis-images*(1), and may be left out. The address is as in
the image's symbol table. Numbers are decimal, or hexadecimal after *0x*.

# OPTIONS

*--session-dir* _dir_
	Keep the session in _dir_, which is created, and not in _opsis\_data_.

# EXAMPLE

```
$ cat samples.csv
image,embedded_offset,address,samples
cell_app,0x280,0x100,750
cell_app,0x700,0x100,250
$ opsis import samples.csv && opsis report
```

# SEE ALSO

*opsis*(1), and _embedded-images.md_ in the manual.
