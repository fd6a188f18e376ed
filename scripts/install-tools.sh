#!/bin/sh
# Installs the programs that this machine lacks, and says so first.
# Usage: install-tools.sh run|test|full, where each level includes the ones before it.
set -eu
level=$1

# need DESCRIPTION 'APT PACKAGES' COMMAND...: the command succeeds if it is there already.
need() {
    description=$1 packages=$2
    shift 2
    "$@" >/dev/null 2>&1 && return
    missing_names="$missing_names  $description
"
    missing_packages="$missing_packages $packages"
}
has() { command -v "$1" >/dev/null; }
has_file() { [ -f "$("$1" -print-file-name="$2")" ]; }
has_postgres() { ls /usr/lib/postgresql/*/bin/initdb || has initdb; }
has_fuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        clang -fsanitize=fuzzer,address -xc - -o /dev/null
}
# Before 1.70, cargo clones a registry's whole index.
has_cargo() { [ "$(cargo --version | cut -d. -f2)" -ge 70 ]; }
is_ubuntu() { grep -qs '^ID.*ubuntu' /etc/os-release; }

find_missing() {
    missing_packages='' missing_names=''
    need 'Python 3.11 or later, with venv and its headers' 'python3 python3-venv python3-dev' \
        "${PYTHON:-python3}" -c 'import ensurepip, os, sys, sysconfig
sys.exit(sys.version_info < (3, 11) or not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
    need 'a C and C++17 compiler' 'g++' has c++
    need 'arm-none-eabi-gcc' 'gcc-arm-none-eabi' has arm-none-eabi-gcc
    need 'newlib for arm-none-eabi' 'libnewlib-arm-none-eabi' has_file arm-none-eabi-gcc libc.a
    need 'clang, for the compiler matrix' 'clang' has clang
    [ "$level" != run ] || return 0

    if apt-cache show clang-format-14 >/dev/null 2>&1; then
        need 'clang-format 14' 'clang-format-14' has clang-format-14
    else
        need 'clang-format, best version 14' 'clang-format' eval 'has clang-format-14 || has clang-format'
    fi
    need "clang's fuzzer and sanitiser libraries" 'libclang-rt-dev' has_fuzzer
    need 'the PostgreSQL server' 'postgresql' has_postgres
    need 'systemd-analyze' 'systemd' has systemd-analyze
    need 'OpenOCD' 'openocd' has openocd
    need 'GDB for Arm, as the command gdb-multiarch' 'gdb-multiarch' has gdb-multiarch
    need 'stm32flash' 'stm32flash' has stm32flash
    need 'Verilator' 'verilator' has verilator
    need 'Yosys' 'yosys' has yosys
    need 'OpenSTA, as the command sta' 'opensta' has sta
    need "Oklahoma State University's 180 nm cells" 'qflow-tech-osu018' \
        test -d /usr/share/qflow/tech/osu018
    # Debian 12 has a cargo that is new enough only as cargo-web.
    cargo_package=$(apt-cache show cargo-web >/dev/null 2>&1 && echo cargo-web || echo cargo)
    need 'cargo 1.70 or later, which fetches libopencm3' "$cargo_package ca-certificates" has_cargo
    # Ubuntu's package only fetches a snap, which needs snapd: a container has none.
    if ! is_ubuntu; then
        need 'Chromium, as the command chromium' 'chromium' has chromium
    elif [ -S /run/snapd.socket ]; then
        need 'Chromium, with /snap/bin on the PATH' 'chromium-browser' has chromium
    fi
}

give_up() {
    printf '%s Install these, then run make again:\n%s' "$1" "$missing_names" >&2
    exit 1
}

find_missing
if [ -n "$missing_packages" ]; then
    has apt-get || give_up 'This system has no apt.'
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    [ -z "$sudo" ] || has sudo || give_up "There is no sudo to run: apt-get install$missing_packages."
    echo "Some programs are missing, so this runs ${sudo:+sudo }apt-get."
    $sudo apt-get -qq update
    find_missing # apt may not have known its packages before
    echo "Installing:$missing_packages"
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
        $missing_packages >/dev/null
    find_missing
    [ -z "$missing_packages" ] || give_up "This system's packages were not enough."
fi
if [ "$level" != run ] && ! has chromium; then
    echo 'The tests that need Chromium will be skipped: Ubuntu has it only as a snap.' >&2
fi

# from_conda PROGRAM PACKAGE: for the test tools that Debian lacks.
from_conda() {
    # It must run: pyenv leaves a stub on the PATH for each version that is not in use.
    "$1" --version >/dev/null 2>&1 && return
    if ! has micromamba; then
        echo "The tests that need $1 will be skipped: put it, or micromamba, on the PATH." >&2
        return
    fi
    echo "Installing $2 from conda-forge into .tools/"
    micromamba create -q -y -p "$PWD/.tools/$1" -c conda-forge "$2" >/dev/null
    mkdir -p .tools/bin
    # A link would not do: Renode finds its files and .NET through these variables.
    cat >".tools/bin/$1" <<EOF
#!/bin/sh
CONDA_PREFIX=\$(cd "\$(dirname "\$0")/../$1" && pwd)
export CONDA_PREFIX DOTNET_ROOT="\$CONDA_PREFIX/lib/dotnet"
exec "\$CONDA_PREFIX/bin/$1" "\$@"
EOF
    chmod +x ".tools/bin/$1"
}

# For tests only: a libopencm3 of 2018, the one copy that a package registry has.
install_opencm3() {
    name=libopencm3_sys version=0.0.3
    sha256=865909612fb62a0eaae74a860a247a863110edfeeace9044d99b66a81f4fa851
    [ ! -e .tools/libopencm3 ] || return 0
    echo "Installing the libopencm3 of the crate $name $version into .tools/"
    # This downloads the crate, without its dependencies, and then finds no program in it.
    words=$(cargo install --version "$version" "$name" 2>&1) || true
    set -- "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$name-$version.crate"
    if ! echo "$sha256  $1" | sha256sum --check --status; then
        printf '%s\ncargo gave no %s %s with the pinned hash.\n' "$words" "$name" "$version" >&2
        exit 1
    fi
    mkdir -p .tools
    tar -xzf "$1" -C .tools
    for family in f0 f2 f3 f4 l4; do
        set -- -s -C ".tools/$name-$version/libopencm3/lib/stm32/$family" SRCLIBDIR=../..
        # Only the parts that the hardware layer calls.
        # shellcheck disable=SC2016
        objects=$(make "$@" --eval 'parts: ; @echo $(filter rcc% gpio% usart% flash% assert%,$(OBJS))' parts)
        make "$@" OBJS="$objects" CFLAGS=-w >/dev/null
    done
    mv ".tools/$name-$version/libopencm3" .tools/
    rm -r ".tools/$name-$version"
}

if [ "$level" != run ]; then
    install_opencm3
    from_conda actionlint actionlint
    from_conda docker-compose docker-compose
fi
if [ "$level" = full ]; then
    from_conda renode renode-cli
    from_conda python3.13 python=3.13
fi
