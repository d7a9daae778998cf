//! A device that is lost, or closed, fails its commands and leaves nobody waiting.

use querk_runtime::{Command, Device, Error, Event, Place, QueueOptions, Settings};

fn open() -> Device {
    let device = Some(std::env::var("QUERK_TEST_DEVICE").unwrap_or("llvmpipe".to_owned()));
    Device::open(&Settings { device, is_validated: true, ..Settings::default() }).unwrap()
}

/// One test, since Debian 12's validation layer can crash if two threads open devices.
#[test]
fn commands_fail_once_the_device_is_lost_or_closed() {
    let extent = [4, 1, 1];
    let device = open();
    let (queue, buffer) =
        (device.queue(QueueOptions::default()), device.buffer_with(&[1; 4]).unwrap());
    let place = Place::start_of(&buffer, extent);
    let fill = || Command::Fill { to: place.clone(), pattern: vec![2], extent };
    queue.enqueue(fill(), Vec::new(), ());
    assert_eq!(queue.read(place.clone(), extent), Ok(vec![2; 4]));

    let gate = Event::of_host();
    let held_back = queue.enqueue(fill(), vec![gate.clone()], ());
    device.abandon();
    assert!(device.is_lost() && gate.signal(Ok(())));
    assert_eq!(held_back.wait(), Err(Error::DeviceLost));
    assert_eq!(queue.read(place.clone(), extent), Err(Error::DeviceLost));

    let second = open();
    let orphan = second.queue(QueueOptions::default());
    let unflushed = orphan.enqueue(Command::Marker, Vec::new(), ());
    second.close().unwrap();
    assert_eq!(unflushed.wait(), Ok(()));
    assert_eq!(orphan.enqueue(Command::Marker, Vec::new(), ()).wait(), Err(Error::DeviceLost));
}
