"""For pip only: builds the ROS interfaces with CMakeLists.txt and packs them. colcon ignores this file."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
ROS_WHEELS_EXIST = sys.platform == "linux" and platform.machine() == "x86_64" and sys.version_info < (3, 14)


class BuildWithSharedFiles(build_py):
    def run(self) -> None:
        super().run()
        for folder in ("config", "msg"):
            self.copy_tree(folder, str(Path(self.build_lib, "attention_nodes", "shared_files", folder)))


class BuildInterfaces(build_ext):
    def run(self) -> None:
        # An editable wheel is assembled in install_lib, and takes nothing from build_lib.
        install: Any = self.get_finalized_command("install")
        wheel = Path(install.install_lib if self.editable_mode else self.build_lib)
        with tempfile.TemporaryDirectory() as work:
            # The Makefile names a lasting folder, so that later builds need not start again.
            installed = build_with_cmake(Path(os.environ.get("TASK_ATTENTION_BUILD", work)))
            shutil.copytree(installed / "python" / "task_attention", wheel / "task_attention", dirs_exist_ok=True)
            # The ROS wheels put every ros_*.libs folder on the library path.
            libraries = wheel / "ros_task_attention.libs"
            libraries.mkdir(exist_ok=True)
            for library in (installed / "lib").glob("*.so"):
                shutil.copy(library, libraries)

    def get_output_mapping(self) -> dict[str, str]:
        return {}


def build_with_cmake(work: Path) -> Path:
    generators = importlib.util.find_spec("rosidl_cmake")
    if generators is None or generators.origin is None:
        sys.exit(
            "the ROS generators are missing; install [build-system] of pyproject.toml, or let pip isolate the build"
        )
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit("Python's headers are missing; on Debian or Ubuntu: sudo apt install python3-dev")
    prefix = Path(generators.origin).parents[4]  # PREFIX/lib/pythonX.Y/site-packages/rosidl_cmake/__init__.py
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(prefix),
        "CMAKE_PREFIX_PATH": str(prefix),
        "PATH": os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]]),
    }
    options = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": work / "install",
        "CMAKE_UNITY_BUILD": "ON",
        "CMAKE_UNITY_BUILD_BATCH_SIZE": "0",
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
    }
    # A copy, because CMake refuses NumPy's headers when the virtual environment lies inside the source folder.
    source = work / "source"
    for stale in (source, work / "install"):
        shutil.rmtree(stale, ignore_errors=True)
    for folder in ("action", "attention_nodes", "config", "launch", "msg", "resource", "scripts", "srv"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("CMakeLists.txt", "package.xml"):
        shutil.copy2(ROOT / file, source)
    build = str(work / "build" / "task_attention")  # as colcon names it
    configure = ["cmake", "-S", str(source), "-B", build, "-G", "Ninja", "-Wno-dev"]
    subprocess.run([*configure, *(f"-D{key}={value}" for key, value in options.items())], env=environment, check=True)
    subprocess.run(["cmake", "--build", build, "--target", "install/strip"], env=environment, check=True)
    return work / "install"


setup(
    ext_modules=[Extension("task_attention", sources=[])] if ROS_WHEELS_EXIST else [],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/task_attention"]),
        ("share/task_attention", ["package.xml"]),
        ("share/task_attention/resource", ["resource/attention.rviz"]),
    ],
    cmdclass={"build_ext": BuildInterfaces, "build_py": BuildWithSharedFiles},
)
