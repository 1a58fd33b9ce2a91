//! Logs, the Groot2 server and the viewer.

use tickwood::Tree;
use tickwood_monitor::{Groot2Server, Logger, Viewer};

use crate::call::{Fallible, Text, guarded, succeeds};
use crate::tree::{Detach, Hosted};

fn attach(hosted: &mut Hosted, start: impl FnOnce(&mut Tree) -> Fallible<Detach>) -> u32 {
    guarded(|| {
        hosted.monitors.push(Some(start(&mut *hosted.tree.lock()?)?));
        Ok(hosted.monitors.len().try_into()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_log(hosted: &mut Hosted, file: Text) -> u32 {
    attach(hosted, |tree| {
        let log = Logger::file(&*file.get())?.attach(tree)?;
        Ok(Box::new(|tree| drop(log.detach(tree))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_serve_groot2(hosted: &mut Hosted, address: Text) -> u32 {
    let wants_halt = hosted.wants_halt();
    attach(hosted, |tree| {
        let server = Groot2Server::bind(address.get().parse()?)?;
        let server = server.give_way_when(wants_halt).attach(tree)?;
        Ok(Box::new(|tree| server.detach(tree)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_serve_viewer(hosted: &mut Hosted, port: &mut u16) -> u32 {
    attach(hosted, |tree| {
        let mut viewer = Viewer::start(*port)?;
        *port = viewer.address().port();
        let feed = viewer.watch(tree)?;
        Ok(Box::new(|tree| {
            feed.detach(tree);
            drop(viewer);
        }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_tree_detach(hosted: &mut Hosted, monitor: u32) -> bool {
    succeeds(|| {
        let mut tree = hosted.tree.lock()?;
        let place = hosted.monitors.get_mut((monitor as usize).wrapping_sub(1));
        place.and_then(Option::take).ok_or("the tree has no such monitor")?(&mut tree);
        Ok(())
    })
}
