/* The version of these headers, for C and C++. It is that of CMakeLists.txt. */
#ifndef HOTKERN_VERSION_H
#define HOTKERN_VERSION_H

#define HOTKERN_VERSION_MAJOR 0 /**< Before 1.0, a minor version may change the binary interface too */
#define HOTKERN_VERSION_MINOR 2 /**< See HOTKERN_VERSION_MAJOR */
#define HOTKERN_VERSION_PATCH 0 /**< Never changes an interface */

/** One number for `#if`: 10203 for version 1.2.3. */
#define HOTKERN_VERSION (HOTKERN_VERSION_MAJOR * 10000 + HOTKERN_VERSION_MINOR * 100 + HOTKERN_VERSION_PATCH)

#endif
