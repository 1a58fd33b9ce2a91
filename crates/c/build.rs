//! Names the library, so that what links with it does not remember the path of the build.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libtickwood_c.so");
    }
}
