# CC=mdhcc meson setup build && meson compile -C build
project('norms', 'c', default_options: ['c_std=c17', 'warning_level=2', 'werror=true'])

norms = library('norms', '../source/norms.c', install: true)
executable('app', '../source/main.c', link_with: norms, install: true)
