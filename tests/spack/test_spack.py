"""Installs with the `spack` on PATH, and from a bundle, where there is no network but loopback.

Spack's own store and settings are left as they are.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.folded import Profile
from support.tools import ROOT, assert_one_line_error, compile_program, need, on_one_core, run

REPOSITORY = "spack/spack_repo/ktoolkit"
SPEC = f"ktoolkit+opencl+otf2+papi target={os.uname().machine}"
SYSTEM_HEADERS = [
    "CL/cl.h",
    "Zydis/Zydis.h",
    "libdeflate.h",
    "otf2/otf2.h",
    "papi.h",
    "perfmon/pfmlib.h",
]
ISOLATED = ["unshare", "--map-root-user", "--net", "--mount"]


def offline(script, **options):
    """Runs shell commands with only loopback, and without the build tree on PATH."""
    env = {"PATH": os.environ["PATH"], "OMP_NUM_THREADS": "1", **options.pop("env", {})}
    script = f"PATH=$PATH:/sbin ip link set lo up\n{script}"
    return run(*ISOLATED, "bash", "-ec", script, env=env, timeout=3000, **options)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a commit, since that is what Spack builds."""
    need("spack", "git", "gpg", "unshare", "mpicc", "mpirun")
    if offline("true", status=None).returncode:
        pytest.skip("network namespaces are not allowed here")
    for header in SYSTEM_HEADERS:
        if not Path("/usr/include", header).exists():
            pytest.skip(f"spack.yaml takes {header} from /usr, which lacks it")
    folder = tmp_path_factory.mktemp("checkout")
    git = ["git", "--git-dir", folder / ".git", "--work-tree", ROOT]
    run("git", "init", "-b", "main", folder)
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Test")
    run("git", "-C", folder, "reset", "--hard")
    return folder


@pytest.fixture(scope="module")
def archive(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("builder")
    manifest = (checkout / "spack/spack.yaml").read_text()
    (folder / "site.yaml").write_text(manifest.replace("view: false", f"view: {folder}/view"))
    offline(
        f"{checkout}/scripts/spack-bundle --env site.yaml ktoolkit+otf2",
        cwd=folder,
        env={"KTOOLKIT_BUILD": str(folder / "build")},
    )
    shutil.rmtree(folder / "build")
    return folder / "ktoolkit-bundle.tar.gz"


@pytest.fixture
def bundle(archive):
    run("tar", "-xf", archive)
    return Path("ktoolkit-bundle").rename("the bundle").resolve()


def install(bundle, *arguments, before="", **options):
    """Installs as a new user would: with the system's Python, and no Spack or solver."""
    command = shlex.join(map(str, [bundle / "install", *arguments]))
    return offline(f"{before}\nenv -i HOME=$PWD/home PATH=/usr/bin:/bin {command}", **options)


def check_pipeline(setup, prefix):
    source = ROOT / "docs/example/nbody.c"
    compile_program(source, "-fopenmp", "-lm", output="app", compiler="mpicc")
    result = offline(f"""{setup}
        realpath "$(command -v krun)" >krun.path
        mpirun -np 2 {shlex.join(on_one_core())} krun -t ./app
        kstruct ./app
        mpirun -np 2 kprof-mpi
        kview loops app.kdb >loops
        kexport --format otf2 -o trace app.kdb
        for rank in 0 1; do kexport --format folded --rank $rank app.kdb >$rank.folded; done""")
    assert Path("krun.path").read_text().startswith(f"{prefix}/"), result.stderr
    assert re.search(r"nbody\.c:\d+", Path("loops").read_text())
    assert list(Path().rglob("*.otf2"))
    # The example gives its second rank three quarters of the pairs.
    ranks = [Profile(Path(f"{rank}.folded").read_text()) for rank in (0, 1)]
    first, second = (rank.inclusive("main", "pair_energy") for rank in ranks)
    assert second / (first + second) == pytest.approx(0.75, abs=0.1)


def test_install_from_a_git_url_then_load_and_test(checkout, tmp_path):
    Path("env").mkdir()
    shutil.copy(checkout / "spack/spack.yaml", "env")
    settings = {"install_tree": {"root": f"{tmp_path}/store"}, "test_stage": f"{tmp_path}/tests"}
    with open("env/spack.yaml", "a") as manifest:
        manifest.write(f"  config: {json.dumps(settings)}\n")
    if run("spack", "--version").stdout.startswith("0."):
        add = f"git clone file://{checkout} clone; spack -D env repo add $PWD/clone/{REPOSITORY}"
    else:
        add = f"spack -D env repo add file://{checkout} $PWD/clone"

    result = offline(f"""{add}
        spack -D env change {SPEC}
        spack -D env install
        spack -D env load --sh ktoolkit >load.sh
        spack -D env test run ktoolkit""")

    assert "1 passed of 1 spec" in result.stdout
    (arguments,) = Path("store").rglob("spack-configure-args.txt")
    options = dict(re.findall(r"-DKTOOLKIT_(\w+):STRING=(\w+)", arguments.read_text()))
    required = ["LIBDEFLATE", "LIBPFM", "MPI", "OPENCL", "OTF2", "PAPI", "PYTHON", "ZYDIS"]
    assert options == {"CUDA": "OFF", **dict.fromkeys(required, "REQUIRED")}
    check_pipeline("source load.sh", tmp_path / "store")


def test_the_bundle_installs_under_another_prefix(bundle, tmp_path):
    prefix = Path(f"{tmp_path}/p".ljust(100, "p"))  # the longest that is allowed
    assert f"{prefix}/bin" in install(bundle, prefix).stdout
    shutil.rmtree(bundle)

    check_pipeline(f"PATH={prefix}/bin:$PATH", prefix)
    load = f"source {prefix}/spack/share/spack/setup-env.sh; spack load ktoolkit; command -v krun"
    loaded = offline(f"env -i HOME=$PWD/home PATH=/usr/bin:/bin bash -c '{load}'").stdout
    assert Path(loaded.strip()).samefile(prefix / "bin/krun")


def test_making_a_bundle_leaves_the_environments_view_alone(archive):
    assert sorted(os.listdir(archive.parent)) == [archive.name, "site.yaml"]


def test_a_changed_signed_file_is_refused(bundle):
    (signed,) = (
        file
        for file in (bundle / "cache").rglob("*ktoolkit-main*.json*")
        if "BEGIN PGP SIGNED" in file.read_text()
    )
    signed.write_text(signed.read_text().replace("sha256", "sha512"))
    assert_one_line_error(install(bundle, "prefix", status=1), "signature", signed.name)
    assert not Path("prefix").exists()


def test_another_key_is_refused(bundle):
    Path("gpg").mkdir(0o700)
    offline("""export GNUPGHOME=$PWD/gpg
        gpg --batch --passphrase '' --quick-generate-key Other ed25519
        gpg --export >other.pub
        gpgconf --kill gpg-agent""")
    assert_one_line_error(install(bundle, "--key", "other.pub", "prefix", status=1), "signature")
    assert not Path("prefix").exists()


def test_a_changed_package_is_refused(bundle):
    for file in (bundle / "cache").rglob("*"):
        if file.is_file() and file.stat().st_size > 100_000:
            # The time in a gzip header: the package still unpacks, so only its checksum tells.
            with file.open("r+b") as package:
                package.seek(4)
                package.write(b"\x01\x02\x03\x04")
    assert "checksum" in install(bundle, "prefix", status=1).stderr
    assert not Path("prefix").exists()


def test_a_missing_external_is_named(bundle):
    library = next(Path("/usr").glob("lib*/**/libZydis.so")).resolve()
    result = install(bundle, "prefix", before=f"mount --bind /dev/null {library}", status=1)
    assert_one_line_error(result, "lacks libZydis.so")
    assert not Path("prefix").exists()


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [(".", "in use"), ("a b", "letters"), pytest.param("x" * 100, "at most", id="long")],
)
def test_an_unfit_prefix_is_refused(bundle, prefix, cause):
    assert_one_line_error(install(bundle, prefix, status=1), cause)
    assert os.listdir() == [bundle.name]
