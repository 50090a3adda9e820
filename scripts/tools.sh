# shellcheck shell=bash
# Finds or installs the tools that ./dev needs. They are kept outside the checkout, so that clean checkouts share them.

cache="${TRACEDROP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tracedrop}"
bindgen_version=$(sed -n 's/^wasm-bindgen = "=\(.*\)"$/\1/p' Cargo.toml)
conda_rust_version=1.96.0
python_tools="$cache/python/bin"
export TRACEDROP_CACHE="$cache"
export PATH="$cache/wasm-bindgen-$bindgen_version/bin:$cache/conda/bin:$cache/cargo/bin:$PATH:$cache/extra/bin"
# SQLite is C, and only Clang compiles that to WebAssembly.
export CC_wasm32_unknown_unknown=clang AR_wasm32_unknown_unknown=llvm-ar

has() { command -v "$1" >/dev/null; }

fail() {
  echo "dev: $*" >&2
  exit 1
}

conda_command() { command -v micromamba || command -v mamba || command -v conda; }

# conda_install FOLDER PACKAGE...
conda_install() {
  local action=create
  [[ -d $cache/$1/conda-meta ]] && action=install
  "$(conda_command)" "$action" -y -q -p "$cache/$1" --override-channels -c conda-forge "${@:2}"
  hash -r
}

apt_install() {
  local as_root=()
  if ((EUID != 0)); then
    [[ -z ${TRACEDROP_NO_SUDO:-} ]] || fail "A tool is missing. Install it: sudo apt-get install $*"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

# need PROGRAM DEBIAN_PACKAGE HOMEBREW_PACKAGE [CONDA_PACKAGE]
need() {
  has "$1" && return
  echo "dev: installing $1" >&2
  if [[ -n ${4:-} ]] && conda_command >/dev/null; then
    conda_install extra "$4"
  elif has apt-get; then
    apt_install "$2"
  elif has brew; then
    brew install "$3"
  fi
  has "$1" || fail "$1 is missing. Install it and put it on the PATH."
}

has_wasm_target() {
  has rustc && compgen -G "$(rustc --print target-libdir --target wasm32-unknown-unknown)/libstd-*" >/dev/null
}

need_wasm_tools() {
  if ! has_wasm_target; then
    echo "dev: installing Rust's wasm32 target into $cache" >&2
    if conda_command >/dev/null; then
      conda_install conda "rust=$conda_rust_version" "rust-std-wasm32-unknown-unknown=$conda_rust_version" \
        trunk binaryen clang llvm-tools
    elif has rustup; then
      rustup target add wasm32-unknown-unknown
    else
      fail "Rust is missing. Install it with rustup, or put micromamba on the PATH."
    fi
  fi
  if has brew; then PATH="$(brew --prefix)/opt/llvm/bin:$PATH"; fi
  need clang clang llvm clang
  need llvm-ar llvm llvm llvm-tools
  if ! has trunk; then
    if conda_command >/dev/null; then conda_install extra trunk; else cargo install --locked --root "$cache/cargo" trunk; fi
  fi
  if ! has wasm-opt; then
    # Debian's is too old for what Rust now emits.
    if conda_command >/dev/null; then conda_install extra binaryen; else cargo install --root "$cache/cargo" wasm-opt; fi
  fi
  if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $bindgen_version" ]]; then
    cargo install --debug --bin wasm-bindgen --version "$bindgen_version" \
      --root "$cache/wasm-bindgen-$bindgen_version" wasm-bindgen-cli
    hash -r
  fi
}

need_node() {
  need node nodejs node nodejs
  need npm npm node nodejs
  node -e 'process.exit(parseInt(process.versions.node) >= 20 ? 0 : 1)' || fail "Node.js 20 or later is needed."
}

need_node_packages() {
  need_node
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
}

need_python_tools() {
  need python3 python3 python python
  if [[ ! -x $python_tools/uv ]]; then
    python3 -m venv "$cache/python" || fail "Python's venv is missing. On Debian, install python3-venv."
    "$python_tools/pip" install --quiet uv==0.13.15
  fi
  "$python_tools/uv" pip install --quiet --python "$cache/python" maturin==1.17.1 "$@"
}

need_test_tools() {
  need_node_packages
  need_python_tools --requirements python/requirements-test.txt
  need shellcheck shellcheck shellcheck
  [[ -n ${CHROMIUM:-} ]] || has google-chrome || has chromium-browser || need chromium chromium chromium
  [[ -n ${FIREFOX:-} ]] || has firefox || need firefox-esr firefox-esr firefox@esr
  # Only Debian and its kin package a WebKit that a test can drive.
  if has apt-get && ! { has WebKitWebDriver && has Xvfb; }; then
    apt_install --no-install-recommends webkit2gtk-driver xvfb
  fi
}
