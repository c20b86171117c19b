opsis-pause(1)

# NAME

opsis-pause, opsis-resume - decide which samples a recording keeps

# SYNOPSIS

*opsis pause* [*--session-dir* _dir_]

*opsis resume* [*--session-dir* _dir_]

# DESCRIPTION

From the moment of *pause* to that of *resume*, the recording in _dir_ keeps no
samples. It still follows code loads and regions. The default is _opsis\_data_.

# EXAMPLE

```
opsis record --start-paused ./server &
opsis resume; ./load-test; opsis pause
```

# SEE ALSO

*opsis-record*(1), and _regions.md_ in the manual.
