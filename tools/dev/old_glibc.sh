# shellcheck shell=bash disable=SC2154 # ./dev has set the variables of install.sh.
# The oldest glibc that the packages run on, and conda-forge's copies of it and of others.

oldest_glibc=2.28

# usage: need_glibc PROCESSOR VERSION. Sets glibc to a root that has it.
need_glibc() {
  local name=sysroot_linux-${1/x86_64/64}
  local prefix=$tools_cache/$name-$2
  glibc=$prefix/$1-conda-linux-gnu/sysroot
  [[ -e $glibc/usr/lib64/libc.so ]] && return
  command -v micromamba > /dev/null || fail "this needs micromamba, to get glibc $2 from conda-forge"
  echo "dev: installing $name $2" >&2
  micromamba create -y -q -p "$prefix" -c conda-forge "$name=$2" >&2 < /dev/null
}

# usage: portability_faults FILE. Prints what it needs that a machine with only that glibc lacks.
portability_faults() {
  readelf --wide --dynamic --version-info --dyn-syms --relocs "$1" | awk -v oldest="$oldest_glibc" '
    BEGIN { split(oldest, limit, ".") }
    /\(SONAME\)/ { library = 1 }
    /\(NEEDED\)/ && $NF !~ /^\[(lib(c|m|dl|pthread)|ld-linux-[a-z0-9-]+)\.so\.[0-9]\]$/ { print "the library " $NF }
    /\((RPATH|RUNPATH)\)/ { print "the folder " $NF }
    $2 == "Name:" && (split($3, part, "[_.]") < 3 || part[1] != "GLIBC" ||
      part[2] * 1000 + part[3] > limit[1] * 1000 + limit[2]) { print "the symbol version " $3 }
    $5 == "GLOBAL" && $7 == "UND" && $8 !~ /@/ { print "the symbol " $8 }
    # A process has little of it, and dlopen fails once other libraries have taken it.
    library && $3 ~ /TPOFF64|TLS_TPREL/ && $3 !~ /DTPOFF/ && !said++ { print "static thread-local storage" }'
}
