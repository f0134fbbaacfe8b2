// The process in which the library compiles beside its host. All of it is in the library, so the two always agree.
extern "C" int hotkern_worker_main();

int main() {
    return hotkern_worker_main();
}
