# For building another project's library from Debian's source. Its own CMake files take four times
# as long: here a group of files compiles as one unit, with the includer's $(COMPILE), into obj/.

ABSEIL := $(wildcard src/abseil-*)/absl
PROTOBUF := $(wildcard src/protobuf-*)/src/google/protobuf
RE2 := $(wildcard src/re2-*)

# usage: $(call unit,NAME,FOLDER,PATTERNS,PATTERNS LEFT OUT). No file joins two units.
define unit_rules
$1_files := $$(filter-out $$(taken) $(addprefix %,$4),$(foreach name,$3,$(sort $(wildcard $2/$(name).cc))))
taken += $$($1_files)
objects += obj/$1.o
endef
unit = $(eval $(call unit_rules,$1,$2,$3,$(addsuffix .cc,_test _benchmark _fuzzer _testing $4)))

# The recipe for $(objects). Some of protobuf's files leave its macros defined.
define compile_unit
printf '#include "%s"\n#ifdef PROTOBUF_NAMESPACE\n#include "google/protobuf/port_undef.inc"\n#endif\n' \
  $(abspath $($*_files)) > obj/$*.cc
$(COMPILE) -c obj/$*.cc -o $@
endef
