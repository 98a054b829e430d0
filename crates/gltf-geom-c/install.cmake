# Builds the C library, and installs it with its header and its pkg-config and CMake files:
#
#     cmake -DPREFIX=/usr/local -P crates/gltf-geom-c/install.cmake
#
# -DPROFILE=dev installs a debug build. The folder can be moved afterwards.
cmake_minimum_required(VERSION 3.19)

if(NOT PREFIX)
    message(FATAL_ERROR "Say where to install, before -P: -DPREFIX=/usr/local")
endif()
get_filename_component(PREFIX "${PREFIX}" ABSOLUTE)
set(PROFILE release CACHE STRING "Cargo's profile")
set(CARGO cargo CACHE STRING "Cargo")
set(here "${CMAKE_CURRENT_LIST_DIR}")

execute_process(
    COMMAND "${CARGO}" pkgid --package gltf-geom-c
    WORKING_DIRECTORY "${here}" OUTPUT_VARIABLE id COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "[#@](([0-9]+\\.[0-9]+)\\.[0-9]+)" _ "${id}")
set(version "${CMAKE_MATCH_1}")
# Structs may change between minor versions, so those are part of the shared library's name.
set(abi "${CMAKE_MATCH_2}")

if(CMAKE_HOST_WIN32)
    set(shared bin/gltf_geom_c.dll)
elseif(CMAKE_HOST_APPLE)
    set(shared lib/libgltf_geom_c.${abi}.dylib)
    set(soname @rpath/libgltf_geom_c.${abi}.dylib)
    set(flags -Clink-arg=-Wl,-install_name,${soname})
else()
    set(shared lib/libgltf_geom_c.so.${abi})
    set(soname libgltf_geom_c.so.${abi})
    set(flags -Clink-arg=-Wl,-soname,${soname})
endif()

execute_process(
    COMMAND "${CARGO}" rustc --locked --package gltf-geom-c --profile ${PROFILE} --color never
            --message-format json-render-diagnostics -- --print native-static-libs ${flags}
    WORKING_DIRECTORY "${here}"
    OUTPUT_VARIABLE messages ERROR_VARIABLE log ECHO_ERROR_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "native-static-libs: ([^\r\n]*)" _ "${log}")
set(system_libraries "${CMAKE_MATCH_1}")
string(REGEX MATCH "[^\n]*\"name\":\"gltf_geom_c\"[^\n]*" artifact "${messages}")

string(JSON count LENGTH "${artifact}" filenames)
math(EXPR last "${count} - 1")
foreach(position RANGE ${last})
    string(JSON built GET "${artifact}" filenames ${position})
    get_filename_component(name "${built}" NAME)
    if(name MATCHES "\\.(so|dylib|dll)$")
        # A program that is running the old file keeps it.
        file(REMOVE "${PREFIX}/${shared}")
        configure_file("${built}" "${PREFIX}/${shared}" COPYONLY)
        if(NOT CMAKE_HOST_WIN32)
            get_filename_component(versioned "${shared}" NAME)
            file(CREATE_LINK "${versioned}" "${PREFIX}/lib/${name}" SYMBOLIC)
        endif()
    elseif(name MATCHES "\\.dll\\.(a|lib)$")
        file(COPY "${built}" DESTINATION "${PREFIX}/lib")
        set(import "lib/${name}")
    elseif(name MATCHES "\\.(a|lib)$")
        file(COPY "${built}" DESTINATION "${PREFIX}/lib")
        set(static "lib/${name}")
    endif()
endforeach()

file(COPY "${here}/include" DESTINATION "${PREFIX}")
file(COPY "${here}/../../LICENSE-APACHE" "${here}/../../LICENSE-MIT" DESTINATION "${PREFIX}/share/doc/gltf-geom")
foreach(name gltf-geom.pc gltf-geom-static.pc)
    configure_file("${here}/install/${name}.in" "${PREFIX}/lib/pkgconfig/${name}" @ONLY)
endforeach()
set(package "${PREFIX}/lib/cmake/gltf-geom")
configure_file("${here}/install/gltf-geom-config.cmake.in" "${package}/gltf-geom-config.cmake" @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${package}/gltf-geom-config-version.cmake"
    VERSION ${version} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
message(STATUS "Installed gltf-geom ${version} in ${PREFIX}")
