opsis-images(1)

# NAME

opsis-images - list the ELF images inside a file

# SYNOPSIS

*opsis images* [_option_]... _file_

# DESCRIPTION

Lists the offset, size, machine, build id and name of each ELF image in _file_:
SPU programs in a Cell executable, GPU code objects, firmware, and members of
archives. Compressed images are not found.

A stray ELF magic or a damaged image is told of on standard error, and left out.
The magics among the constants of listed images share one line.

# OPTIONS

*--format* *text*|*csv*|*json*
	The default is *text*.

*-o*, *--output* _file_
	Write to _file_.

# EXAMPLE

```
opsis images --format json app.apk | jq '.images[].name'
```

# SEE ALSO

*opsis*(1), *opsis-import*(1), and _embedded-images.md_ in the manual.
