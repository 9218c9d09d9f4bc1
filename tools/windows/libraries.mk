# Cross-builds Bailiff's libraries into lib/libraries.a and include/, from Debian's sources in src/.
# A file is set apart if its private names, or those of <windows.h>, clash with its neighbours'.

include $(dir $(lastword $(MAKEFILE_LIST)))../units.mk

TOOL := x86_64-w64-mingw32-
FLAGS := -w -DNDEBUG -DWIN32_LEAN_AND_MEAN -DNOMINMAX -DNOGDI -D_WIN32_WINNT=0x0A00 -Wa,-mbig-obj
SQLITE := $(wildcard src/sqlite3-*)
LIBMD := $(wildcard src/libmd-*)
LIBVTERM := $(wildcard src/libvterm-*)
GOOGLETEST := /usr/src/googletest
INCLUDES := -Iinclude -I$(RE2) -I$(GOOGLETEST)/googletest -I$(GOOGLETEST)/googlemock
COMPILE := $(TOOL)g++-posix -std=c++17 $(FLAGS) $(INCLUDES)

$(call unit,protobuf_windows,$(PROTOBUF),stubs/common io/io_win32)
$(call unit,protobuf_descriptor,$(PROTOBUF),descriptor descriptor_database descriptor.pb)
$(call unit,protobuf_lite,$(PROTOBUF),any_lite arena arenastring arenaz_sampler extension_set \
  generated_enum_util generated_message_tctable_lite generated_message_util implicit_weak_message \
  inlined_string_field map message_lite parse_context repeated_field repeated_ptr_field \
  wire_format_lite stubs/* io/coded_stream io/strtod io/tokenizer io/zero_copy_stream*,_unittest)
$(call unit,protobuf_reflection,$(PROTOBUF),any dynamic_message extension_set_heavy \
  generated_message_bases generated_message_tctable_full map_field \
  message reflection_ops text_format unknown_field_set wire_format)
$(call unit,protobuf_json,$(PROTOBUF),util/internal/* util/json_util,_test_helper _objectsource default_value_objectwriter)
$(call unit,protobuf_util,$(PROTOBUF),generated_message_reflection util/field_comparator util/message_differencer \
  util/type_resolver_util util/internal/*_objectsource util/internal/default_value_objectwriter)
$(foreach name,any source_context type wrappers,$(call unit,protobuf_$(name),$(PROTOBUF),$(name).pb))
$(call unit,protobuf_printer,$(PROTOBUF),io/printer)
$(call unit,googletest,$(GOOGLETEST),googletest/src/gtest-all googlemock/src/gmock-all)
$(call unit,googletest_main,$(GOOGLETEST),googlemock/src/gmock_main)
$(call unit,abseil_base,$(ABSEIL),base/* base/internal/* synchronization/* synchronization/internal/* \
  debugging/stacktrace debugging/symbolize,_test_helper _test_common scoped_set_env)
$(call unit,abseil_cord,$(ABSEIL),strings/cord* strings/internal/cord* status/* hash/internal/* \
  container/internal/hashtablez* container/internal/raw_hash_set profiling/internal/* types/bad*,print_hash_of _ring)
$(call unit,abseil_ring,$(ABSEIL),strings/internal/cord_rep_ring strings/internal/str_format/*)
$(call unit,abseil_strings,$(ABSEIL),strings/* strings/internal/* numeric/*,charconv_parse)
$(call unit,abseil_time,$(ABSEIL),time/* strings/internal/charconv_parse,/format)
$(call unit,abseil_zones,$(ABSEIL),time/internal/cctz/src/*,time_tool _format _posix)
$(call unit,abseil_zone_format,$(ABSEIL),time/internal/cctz/src/time_zone_format)
$(call unit,abseil_format,$(ABSEIL),time/format time/internal/cctz/src/time_zone_posix)
$(call unit,re2,$(RE2),re2/* util/rune util/strutil,set prefilter prefilter_tree filtered_re2 _groups _casefold onepass dfa)
$(call unit,re2_dfa,$(RE2),re2/set re2/dfa)
$(call unit,re2_onepass,$(RE2),re2/onepass)
$(call unit,re2_filter,$(RE2),re2/prefilter re2/filtered_re2)
$(call unit,re2_tree,$(RE2),re2/prefilter_tree)

vterm_objects := $(patsubst %,obj/vterm_%.o,encoding keyboard mouse parser pen screen state unicode vterm)

lib/libraries.a: $(objects) $(vterm_objects) obj/re2_tables.o obj/sqlite.o obj/sha1.o obj/sha1hl.o obj/sha2.o
	mkdir -p lib && rm -f $@ && llvm-ar-19 rcs $@ $^

# The last three have no compiled part, and are the same on every platform.
include:
	mkdir -p obj include.new/google
	touch obj/config.h
	cp -r $(ABSEIL) $(RE2)/re2 $(LIBMD)/include/sha[12].h $(GOOGLETEST)/google*/include/* include.new
	cp $(LIBVTERM)/include/*.h include.new
	cp -r $(PROTOBUF) include.new/google
	ln -s $(addprefix /usr/include/,CLI nlohmann sqlite3.h) include.new
	mv include.new $@

$(objects): obj/%.o: | include
	$(compile_unit)

# Debian's source leaves the generated files out. It wants Debian's own Python.
obj/re2_tables.o: | include
	(cd $(RE2)/re2 && perl make_perl_groups.pl && /usr/bin/python3 make_unicode_casefold.py && \
	  /usr/bin/python3 make_unicode_groups.py) > obj/re2_tables.cc
	$(TOOL)g++-posix $(FLAGS) -I$(RE2) -c obj/re2_tables.cc -o $@

obj/sqlite.o: | include
	cd $(SQLITE) && $(MAKE) -f Makefile.linux-gcc TOP=. BCC='gcc -w' sqlite3.c > /dev/null
	$(TOOL)gcc-posix $(FLAGS) -DSQLITE_OMIT_LOAD_EXTENSION -c $(SQLITE)/sqlite3.c -o $@

$(vterm_objects): obj/vterm_%.o: | include
	$(TOOL)gcc-posix $(FLAGS) -std=c99 -O2 -Iinclude -c $(LIBVTERM)/src/$*.c -o $@

obj/sha1.o obj/sha1hl.o obj/sha2.o: obj/%.o: | include
	$(TOOL)gcc-posix $(FLAGS) -O2 -Iobj -Iinclude -c $(LIBMD)/src/$*.c -o $@
