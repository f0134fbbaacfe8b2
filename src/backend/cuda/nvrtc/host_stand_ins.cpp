#include "backend/cuda/nvrtc/stand_in.hpp"

// The host's library, as far as the headers that host and device share tend to use it: for printing, errors and
// set-up. Functions are declared and never defined, so a call that reaches a kernel fails to assemble. Containers have
// libstdc++'s sizes, since a struct that a kernel takes may hold one.

namespace hotkern::backend::cuda {

namespace {

constexpr std::string_view iosfwd_in_std = R"(template <class> struct char_traits {};
template <class _T> struct allocator { typedef _T value_type; };
typedef long streamsize;
@for basic_ios basic_istream basic_ostream basic_iostream basic_stringstream basic_fstream
template <class _C, class = char_traits<_C>> class @;
template <class _C, class = char_traits<_C>, class = allocator<_C>> class basic_string;
@for string ios istream ostream iostream stringstream fstream
typedef basic_@<char> @;
@for string fstream
typedef basic_@<wchar_t> w@;
@for istringstream ostringstream
typedef stringstream @;
@for ifstream ofstream
typedef fstream @;
)";

constexpr std::string_view string_in_std = R"(template <class _C, class, class> class basic_string {
    void *__state[4];
public:
    typedef _C value_type;
    typedef size_t size_type;
    static const size_t npos = ~size_t(0);
    basic_string();
    basic_string(const _C *);
    template <class _A, class _B> basic_string(_A, _B);
@for c_str data begin end
    _C *@() const;
@for size length find rfind find_first_of find_last_of find_first_not_of find_last_not_of
    template <class... _A> size_t @(const _A &...) const;
@for empty compare starts_with ends_with
    template <class... _A> int @(const _A &...) const;
@for append assign insert erase replace push_back pop_back clear resize reserve substr
    template <class... _A> basic_string &@(const _A &...) const;
@for at front back
    template <class... _A> _C &@(_A...) const;
    _C &operator[](size_t) const;
    template <class _A> basic_string &operator+=(const _A &);
};
template <class _C, class _B> basic_string<_C> operator+(const basic_string<_C> &, const _B &);
template <class _C> basic_string<_C> operator+(const _C *, const basic_string<_C> &);
template <class _C> basic_string<_C> operator+(_C, const basic_string<_C> &);
@for == != <
template <class _C, class _B> bool operator@(const basic_string<_C> &, const _B &);
template <class _T> string to_string(_T);
int stoi(const string &, size_t * = 0, int = 10);
@for long/**/stol long/**/long/**/stoll unsigned/**/long/**/stoul unsigned/**/long/**/long/**/stoull
@(const string &, size_t * = 0, int = 10);
float stof(const string &, size_t * = 0);
double stod(const string &, size_t * = 0);
)";

// No operator is a template, which would compete with the user's own.
constexpr std::string_view streams_in_std = R"(struct ios_base {
    typedef int fmtflags, iostate, openmode;
    enum { goodbit, badbit, eofbit, failbit, in, out, app, binary, fixed, scientific, hex, dec, floatfield };
@for flags setf unsetf precision width fill setstate clear good bad eof fail
    template <class... _A> int @(_A...) const;
    explicit operator bool() const;
};
template <class, class> class basic_ios : public ios_base {};
struct __stand_in_manipulator {};
template <class _C, class _T> class basic_ostream : public basic_ios<_C, _T> {
public:
@for bool char int unsigned long unsigned/**/long long/**/long unsigned/**/long/**/long double long/**/double
    basic_ostream &operator<<(@);
@for const/**/void* const/**/_C* const/**/basic_string<_C>& __stand_in_manipulator
    basic_ostream &operator<<(@);
    basic_ostream &operator<<(basic_ostream &(*)(basic_ostream &));
@for put write flush
    template <class... _A> basic_ostream &@(_A...);
};
template <class _C, class _T> class basic_istream : public basic_ios<_C, _T> {
public:
@for bool char short int unsigned long unsigned/**/long long/**/long float double basic_string<_C>
    basic_istream &operator>>(@ &);
@for get read putback ignore seekg
    template <class... _A> basic_istream &@(_A &&...);
    int peek();
};
template <class _C, class _T> class basic_iostream : public basic_istream<_C, _T>, public basic_ostream<_C, _T> {
public:
@for precision fail good eof clear
    template <class... _A> int @(_A...) const;
    explicit operator bool() const;
    bool operator!() const;
};
@for basic_stringstream basic_fstream
template <class _C, class _T> class @ : public basic_iostream<_C, _T> { public: template <class... _A> @(const _A &...); template <class... _A> basic_string<_C> str(const _A &...) const; template <class... _A> void open(const _A &...); bool is_open() const; void close(); };
@for endl flush
template <class _C, class _T> basic_ostream<_C, _T> &@(basic_ostream<_C, _T> &);
@for setw setprecision setfill
__stand_in_manipulator @(int);
@for fixed scientific hex dec left right boolalpha showpos
static const __stand_in_manipulator @ __attribute__((unused)) = {};
template <class... _A> istream &getline(istream &, _A &&...);
@for cout cerr clog
static ostream @ __attribute__((unused));
static istream cin __attribute__((unused));
)";

constexpr std::string_view exceptions_in_std = R"(class exception {
public:
    exception();
    virtual ~exception();
    virtual const char *what() const noexcept;
};
@for runtime_error logic_error
struct @ : exception { explicit @(const string &); };
@for invalid_argument out_of_range length_error domain_error
struct @ : logic_error { explicit @(const string &); };
@for range_error overflow_error underflow_error
struct @ : runtime_error { explicit @(const string &); };
struct bad_alloc : exception {};
)";

constexpr std::string_view containers_in_std = R"(template <class _T, int _Words> class __stand_in_container {
    void *__state[_Words];
public:
    typedef _T value_type, &reference, *iterator;
    typedef const _T &const_reference, *const_iterator;
    typedef size_t size_type;
    __stand_in_container();
    __stand_in_container(initializer_list<_T>);
    template <class... _A> explicit __stand_in_container(size_t, const _A &...);
    template <class _I> __stand_in_container(_I *, _I *);
@for data begin end cbegin cend find insert erase
    template <class... _A> _T *@(const _A &...) const;
@for size capacity count empty
    template <class... _A> size_t @(const _A &...) const;
@for resize reserve assign clear pop_back pop_front swap emplace
    template <class... _A> void @(const _A &...);
@for front back emplace_back
    template <class... _A> _T &@(const _A &...) const;
@for push_back push_front
    void @(const _T &);
@for at operator[]
    _T &@(size_t) const;
};
#define __STAND_IN_CONTAINER(name, element, words) \
    class name : public __stand_in_container<element, words> { public: using __stand_in_container<element, words>::__stand_in_container;
template <class _K, class _V> struct __stand_in_entry { _K first; _V second; };
#define __STAND_IN_ENTRY __stand_in_entry<_K, _V>
@for vector list
template <class _T, class = allocator<_T>> __STAND_IN_CONTAINER(@, _T, 3) };
template <class _T, class = allocator<_T>> __STAND_IN_CONTAINER(deque, _T, 10) };
template <class _T, class...> __STAND_IN_CONTAINER(set, _T, 6) };
template <class _T, class...> __STAND_IN_CONTAINER(unordered_set, _T, 7) };
@for map,__STAND_IN_ENTRY,6 unordered_map,__STAND_IN_ENTRY,7
template <class _K, class _V, class...> __STAND_IN_CONTAINER(@) _V &operator[](const _K &); _V &at(const _K &) const; };
template <class _C> class vector<bool, _C> : public __stand_in_container<bool, 5> { public: using __stand_in_container<bool, 5>::__stand_in_container; };
)";

constexpr std::string_view pointers_in_std = R"(template <class _T> struct __stand_in_element { typedef _T __type; };
template <class _T> struct __stand_in_element<_T[]> { typedef _T __type; };
template <class _T, int _Words> class __stand_in_pointer {
    void *__state[_Words];
public:
    typedef typename __stand_in_element<_T>::__type element_type;
    template <class... _A> __device__ __stand_in_pointer(const _A &...);
@for get release operator->
    __device__ element_type *@() const;
    template <class _E = element_type> __device__ _E &operator*() const;
    template <class _E = element_type> __device__ _E &operator[](size_t) const;
    template <class... _A> __device__ void reset(const _A &...);
    __device__ explicit operator bool() const;
};
template <class _T> struct default_delete {};
template <class _T, class _D = default_delete<_T>, int _Words = __is_empty(_D) ? 1 : 1 + (sizeof(_D) + 7) / 8>
struct unique_ptr : __stand_in_pointer<_T, _Words> { using __stand_in_pointer<_T, _Words>::__stand_in_pointer; };
template <class _T> struct shared_ptr : __stand_in_pointer<_T, 2> { using __stand_in_pointer<_T, 2>::__stand_in_pointer; };
@for unique shared
template <class _T, class... _A> __device__ @_ptr<_T> make_@(_A &&...);
)";

constexpr auto of_host = StandIn::Kind::host;
constexpr std::string_view include_streams = "#include <__stand_in_streams>\n";
constexpr std::string_view include_containers = "#include <__stand_in_containers>\n";

constexpr StandIn host_library[] = {
    {of_host, "iosfwd", "", "#include <cstddef>\n", "", iosfwd_in_std},
    {of_host, "string", "string basic_string to_string stoi stol stoll stoul stoull stof stod", "#include <iosfwd>\n",
     "", string_in_std},
    {of_host, "__stand_in_streams",
     "ios ios_base istream ostream basic_istream basic_ostream stringstream istringstream ostringstream ifstream "
     "ofstream cout cerr endl setw setprecision",
     "#include <string>\n", "", streams_in_std},
    {of_host, "stdexcept", "exception bad_alloc runtime_error logic_error invalid_argument out_of_range",
     "#include <string>\n", "", exceptions_in_std},
    {of_host, "__stand_in_containers", "vector map set unordered_map unordered_set", "#include <iosfwd>\n", "",
     containers_in_std},
    {of_host, "__stand_in_pointers", "unique_ptr shared_ptr make_unique make_shared", "", "", pointers_in_std},
    {of_host, "exception", "", "#include <stdexcept>\n"},
    {of_host, "memory.h", "", "#include <string.h>\n"},
    {of_host, "ios", "", include_streams},
    {of_host, "iomanip", "", include_streams},
    {of_host, "iostream", "", include_streams},
    {of_host, "istream", "", include_streams},
    {of_host, "ostream", "", include_streams},
    {of_host, "fstream", "", include_streams},
    {of_host, "sstream", "", include_streams},
    {of_host, "deque", "", include_containers},
    {of_host, "list", "", include_containers},
    {of_host, "map", "", include_containers},
    {of_host, "set", "", include_containers},
    {of_host, "unordered_map", "", include_containers},
    {of_host, "unordered_set", "", include_containers},
    {of_host, "vector", "", include_containers},
};

} // namespace

// NVRTC has std::initializer_list and `new` built in.
const std::string_view empty_headers =
    "initializer_list new any cctype cfenv charconv ciso646 clocale compare condition_variable csignal cwchar cwctype "
    "filesystem "
    "forward_list future locale mutex queue random regex shared_mutex stack streambuf system_error thread typeindex "
    "typeinfo valarray version alloca.h ctype.h dlfcn.h fcntl.h features.h iso646.h fenv.h malloc.h omp.h pthread.h "
    "signal.h stdalign.h strings.h "
    "getopt.h sched.h sys/cdefs.h sys/mman.h sys/param.h sys/resource.h sys/stat.h sys/time.h sys/types.h unistd.h "
    "wchar.h";

std::span<const StandIn> host_stand_ins() {
    return host_library;
}

} // namespace hotkern::backend::cuda
