# Debian's static libraries are compiled for programs. They serve the shared C library as well,
# except for the files that have thread-local variables, std::call_once's included. This compiles
# those again, into position_independent.a. The caller gives CXX, AR and SYSROOT.

include $(dir $(lastword $(MAKEFILE_LIST)))../tools/units.mk

# Against the installed headers, as the rest of each library was. The source has the private ones.
COMPILE := $(CXX) --sysroot=$(SYSROOT) -std=c++17 -O2 -w -DNDEBUG -fPIC -fno-semantic-interposition \
  -fstack-protector-strong -D_FORTIFY_SOURCE=2 -ffunction-sections -fdata-sections \
  $(addprefix -idirafter ,$(ABSEIL)/.. $(PROTOBUF)/../.. $(RE2))

$(call unit,protobuf_reflection,$(PROTOBUF),any arena dynamic_message extension_set_heavy map_field message \
  reflection_ops repeated_field repeated_ptr_field text_format wire_format)
$(call unit,protobuf_descriptor,$(PROTOBUF),descriptor)
$(call unit,protobuf_generated,$(PROTOBUF),generated_message_reflection)
$(call unit,abseil,$(ABSEIL),base/internal/sysinfo container/internal/raw_hash_set strings/cord \
  strings/internal/cordz_functions)
$(call unit,re2,$(RE2),re2/re2 re2/regexp)
$(call unit,re2_dfa,$(RE2),re2/dfa re2/set)

position_independent.a: $(objects)
	$(AR) rcsD $@ $^

$(objects): obj/%.o:
	mkdir -p obj
	$(compile_unit)
