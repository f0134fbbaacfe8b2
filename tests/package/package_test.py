"""The package as its users get it: installed, moved, and used from outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD_TREE, CMAKE, CXX, VERSION, LIBDIR = (os.environ[n] for n in ("BUILD_TREE", "CMAKE", "CXX", "VERSION", "LIBDIR"))
PROJECT = "cmake_minimum_required(VERSION 3.22)\nproject(outside CXX)\n"


def run(*command, cwd=None, status=0, **variables):
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != status:
        raise AssertionError(f"{command} gave status {result.returncode}:\n{result.stdout}")
    return result.stdout


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


class MovedInstall(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(tempfile.mkdtemp(prefix="hotkern-package-"))
        cls.addClassCleanup(shutil.rmtree, cls.work)
        os.environ["HOTKERN_CACHE_DIR"] = str(cls.work / "cache")
        run(CMAKE, "--install", BUILD_TREE, "--prefix", cls.work / "first")
        cls.prefix = (cls.work / "first").rename(cls.work / "moved")
        cls.library = cls.prefix / LIBDIR / "libhotkern.so"

    def configure(self, project, *options, status=0):
        prefix = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        return run(CMAKE, "-S", project, "-B", project / "build", prefix, *options, status=status)


class Installed(MovedInstall):
    def saxpy(self, name, cmake_lists=""):
        project = Path(shutil.copytree(CHECKOUT / "examples" / "saxpy", self.work / name))
        return write(project, {"CMakeLists.txt": PROJECT + cmake_lists})

    def test_cmake_builds_the_example_which_then_hits(self):
        project = self.saxpy(
            "by cmake",
            f"find_package(hotkern {VERSION} REQUIRED)\n"
            "add_executable(saxpy saxpy.cpp)\ntarget_link_libraries(saxpy hotkern::hotkern)\n",
        )
        self.configure(project)
        run(CMAKE, "--build", project / "build")
        for result in ("miss", "hit"):
            output = run(project / "build" / "saxpy", cwd=project, HOTKERN_CACHE_DIR=str(project / "cache"))
            self.assertRegex(output, rf"{result} in .* = 2047, 0 wrong")

    def test_pkg_config_builds_the_example(self):
        project = self.saxpy("by-pkg-config")
        search = {"PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig")}
        self.assertEqual(run("pkg-config", "--modversion", "hotkern", **search).strip(), VERSION)
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "hotkern", **search))
        run(CXX, "-std=c++20", "saxpy.cpp", "-o", "saxpy", *flags, f"-Wl,-rpath,{self.library.parent}", cwd=project)
        self.assertIn("= 2047, 0 wrong", run(project / "saxpy", cwd=project))

    def test_c_and_old_cpp_build_the_c_example(self):
        project = Path(shutil.copytree(CHECKOUT / "examples" / "c", self.work / "c"))
        flags = run(
            "pkg-config", "--cflags", "--libs", "hotkern", PKG_CONFIG_PATH=str(self.library.parent / "pkgconfig")
        )
        old_cpp = [CXX, "-xc++", "-std=c++11", "-fno-exceptions", "-D_GLIBCXX_USE_CXX11_ABI=0"]
        for compiler, result in ((["cc", "-std=c99"], "compiled"), (old_cpp, "hit")):
            with self.subTest(compiler=compiler):
                run(*compiler, "-Wall", "-Wpedantic", "-Werror", "saxpy.c", *shlex.split(flags), cwd=project)
                self.assertRegex(run(project / "a.out"), rf"{result} in .*\n0 wrong")

    def errors_under(self, *flags, header="hotkern.hpp"):
        include = ["-include", self.prefix / "include" / "hotkern" / header, f"-I{self.prefix}/include"]
        output = run(CXX, *flags, "-fsyntax-only", *include, "-xc++", os.devnull, status=1)
        return re.findall(r"\berror: .*", output)

    def test_too_old_a_standard_gets_one_error_from_any_header(self):
        for header in (self.prefix / "include" / "hotkern").glob("**/*.hpp"):
            with self.subTest(header=header.name):
                (error,) = self.errors_under("-std=c++17", header=header)
                self.assertRegex(error, r"needs C\+\+20.*<hotkern/hotkern.h>")

    def test_another_abi_gets_one_error(self):
        for flag in ("-D_GLIBCXX_DEBUG", "-D_GLIBCXX_USE_CXX11_ABI=0"):
            with self.subTest(flag=flag):
                (error,) = self.errors_under("-std=c++20", flag)
                self.assertRegex(error, r"usual ABI.*<hotkern/hotkern.h>")

    def test_debug_containers_never_link_with_a_library_that_has_none(self):
        project = write(self.work / "debug", {"main.cpp": "#include <hotkern/context.hpp>\nint main() {}"})
        flags = ["-std=c++20", "-D_GLIBCXX_DEBUG", "-DHOTKERN_SAME_ABI", f"-I{self.prefix}/include"]
        self.assertIn("its_c_interface", run(CXX, *flags, "main.cpp", self.library, cwd=project, status=1))

    def test_a_project_that_asks_for_the_first_release_is_served(self):
        self.assertIn("Generating done", self.configure(self.saxpy("first", "find_package(hotkern 0.1 REQUIRED)\n")))

    def test_another_version_is_refused(self):
        project = self.saxpy("version", "find_package(hotkern 99 REQUIRED)\n")
        self.assertIn(f"version: {VERSION}", self.configure(project, status=1))

    def test_add_subdirectory_gives_the_same_target_and_nothing_else(self):
        project = self.saxpy(
            "subdirectory",
            f'add_subdirectory("{CHECKOUT}" hotkern)\n'
            "add_executable(saxpy saxpy.cpp)\ntarget_link_libraries(saxpy hotkern::hotkern)\n"
            "hotkern_embed(saxpy saxpy_source saxpy.cl)\n",
        )
        self.configure(project, "-GUnix Makefiles", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        run(CMAKE, "--build", project / "build", "--target", "saxpy.cpp.o")
        commands = (project / "build" / "compile_commands.json").read_text()
        self.assertNotIn("_test.cpp", commands)
        own_command = next(line for line in commands.splitlines() if "saxpy.dir/saxpy.cpp.o -c" in line)
        self.assertNotIn("-W", own_command)
        self.assertNotIn(f"{CHECKOUT}/src", own_command)

    def test_the_library_is_versioned_and_exports_only_its_own_symbols(self):
        self.assertIn(f"soname: [libhotkern.so.{VERSION.rpartition('.')[0]}]", run("readelf", "-d", self.library))
        symbols = [line.split()[-1] for line in run("nm", "-D", "--defined-only", self.library).splitlines()]
        self.assertIn("_ZTIN7hotkern5ErrorE", symbols)
        self.assertEqual([name for name in symbols if not re.match(r"_Z(T[ISV])?N[KOR]*7hotkern|hotkern_", name)], [])
        internal = re.compile(r"_ZNK?7hotkern(7support|7dialect|7scanner|5cache|7backend|7runtime)")
        self.assertEqual([name for name in symbols if internal.match(name)], [])

    def test_no_driver_is_linked(self):
        self.assertNotRegex(run("ldd", self.library), "OpenCL|libcuda|nvrtc|hiredis")

    def test_every_binary_finds_the_moved_library(self):
        binaries = [*self.prefix.glob("bin/*"), *self.library.parent.glob("hotkern/*")]
        for binary in binaries:
            with self.subTest(binary=binary.name):
                self.assertNotIn(BUILD_TREE, run("readelf", "-d", binary))
                self.assertNotIn("not found", run("ldd", binary))
        if os.environ["HAS_CLI"] == "1":
            self.assertEqual(run(self.prefix / "bin" / "hotkern", "--version"), f"hotkern {VERSION}\n")

    @unittest.skipUnless(os.environ["HAS_CLI"] == "1", "the layer comes with the command")
    def test_exec_finds_the_moved_layer_which_exports_only_its_entry_points(self):
        layer = self.library.with_name("libhotkern_layer.so")
        self.assertEqual(run(self.prefix / "bin" / "hotkern", "exec", "printenv", "OPENCL_LAYERS"), f"{layer}\n")
        symbols = [line.split()[-1] for line in run("nm", "-D", "--defined-only", layer).splitlines()]
        self.assertEqual(symbols, ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"])
        self.assertNotRegex(run("ldd", layer.with_name("libhotkern_preload.so")), "OpenCL|hotkern|stdc")


class Embedding(MovedInstall):
    MAIN = """
        #include "app/digits.hpp"
        #include <hotkern/hotkern.hpp>
        #include <cstdio>
        int main() {
            hotkern::Queue queue{hotkern::Context{"opencl"}};
            hotkern::Array<int> out{queue, 1};
            hotkern::Program{queue.context(), app::digits()}.kernel("digits")(queue, {.global = 1}, out);
            std::printf("%d", out.to_host(queue)[0]);
        }"""
    FILES = {
        "kernels/digits.cl": '#include "./one.h"\n#include "../common/two.h"\n#include <lib/three.h>\n'
        '#define NAME "five.h"\n#include NAME\n#include "empty.h"\n#if 0\n#include "absent.h"\n#endif\n'
        "__kernel void digits(__global int *out) { *out = one() + TWO + THREE + FOUR + FIVE; }",
        "kernels/one.h": b'#pragma once\r\n// \xe9\xff ; [ )" ${x} \\ ??/ .\r\nint one(void) { return 1; }',
        "kernels/five.h": "#define FIVE 50000\n".encode("utf-16"),
        "kernels/empty.h": "",
        "common/two.h": '#include "../kernels/one.h"\n#define TWO 20\n',
        "include/lib/three.h": '#include "deep er/four.h"\n#define THREE 300\n',
        "include/lib/deep er/four.h": "#define FOUR 4000\n",
    }

    def test_kernels_travel_in_the_executable_and_follow_edits(self):
        cmake_lists = (
            "find_package(hotkern REQUIRED)\nadd_executable(app main.cpp)\n"
            "target_link_libraries(app hotkern::hotkern)\nadd_subdirectory(device)\n"
        )
        embed = "hotkern_embed(app app::digits kernels/digits.cl INCLUDE_FOLDERS include HEADERS kernels/five.h)\n"
        for generator in ("Ninja", "Unix Makefiles"):
            with self.subTest(generator=generator):
                project = write(self.work / generator, {"CMakeLists.txt": PROJECT + cmake_lists, "main.cpp": self.MAIN})
                device = write(project / "device", {**self.FILES, "CMakeLists.txt": embed})
                self.configure(project, f"-G{generator}")
                run(CMAKE, "--build", project / "build")
                self.assertEqual(run(project / "build" / "app", cwd=self.work), "54321")
                self.assertNotIn("Embedding", run(CMAKE, "--build", project / "build"))

                write(device, {"include/lib/deep er/four.h": "#define FOUR 9000\n"})
                run(CMAKE, "--build", project / "build")
                shutil.rmtree(device)
                self.assertEqual(run(project / "build" / "app", cwd=self.work), "59321")

    def test_an_unknown_language_is_refused(self):
        lists = "find_package(hotkern REQUIRED)\nadd_executable(app main.cpp)\nhotkern_embed(app text a.txt)\n"
        project = write(self.work / "language", {"CMakeLists.txt": PROJECT + lists, "main.cpp": "", "a.txt": ""})
        self.assertIn("give LANGUAGE", self.configure(project, status=1))


class Headers(MovedInstall):
    def test_each_compiles_alone(self):
        headers = sorted(self.prefix.glob("include/hotkern/**/*.hpp"))
        self.assertEqual(len(headers), len(list(CHECKOUT.glob("include/hotkern/**/*.hpp"))))
        flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{self.prefix}/include"]
        for header in headers:
            with self.subTest(header=header.name):
                run(CXX, *flags, "-include", header, "-xc++", os.devnull)


if __name__ == "__main__":
    unittest.main()
