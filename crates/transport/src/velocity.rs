//! Velocity commands, which a base takes as `Twist` or as `TwistStamped`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cdr::{self, Body};
use crate::commands::StopMessage;
use crate::msgs::{Header, Twist, TwistStamped};
use crate::raw::{self, Transport};
use crate::{Bus, Error, Message, Qos, lock};

/// The frame of a stamped velocity.
const BASE_FRAME: &str = "base_link";
const TYPES: [&str; 2] = [Twist::TYPE, TwistStamped::TYPE];

impl Bus {
    /// A publisher of velocities on `topic`, in the type that its subscribers take.
    pub fn velocity_publisher(&self, topic: &str) -> Result<VelocityPublisher, Error> {
        let publisher = VelocityPublisher {
            transport: self.transport.clone(),
            topic: topic.to_owned(),
            stamped: self.stamped_velocity(),
            publishers: Mutex::default(),
        };
        publisher.adapt()?;
        Ok(publisher)
    }
}

/// Publishes `Twist`, `TwistStamped` or both, as the topic's subscribers take them, unless
/// [`Bus::set_stamped_velocity`] has chosen.
///
/// Until a subscriber is known it offers both types, so that neither kind of base misses the first
/// command while it discovers a new publisher.
pub struct VelocityPublisher {
    transport: Arc<dyn Transport>,
    topic: String,
    stamped: Option<bool>,
    publishers: Mutex<Publishers>,
}

/// One for each of [`TYPES`] that is on offer.
type Publishers = [Option<Arc<dyn raw::Publisher>>; 2];

impl VelocityPublisher {
    /// Queues a velocity.
    pub fn publish(&self, twist: &Twist) -> Result<(), Error> {
        let [plain, stamped] = self.adapt()?;
        let plain = plain.map_or(Ok(()), |it| it.publish(&cdr::to_bytes(twist)?));
        let stamped = stamped.map_or(Ok(()), |it| {
            let header = Header { stamp: self.transport.now().into(), frame_id: BASE_FRAME.into() };
            it.publish(&cdr::to_bytes(&TwistStamped { header, twist: *twist })?)
        });
        plain.and(stamped)
    }

    /// Offers the types that are taken now. `publish` does so too.
    pub fn follow_subscribers(&self) -> Result<(), Error> {
        self.adapt().map(drop)
    }

    fn adapt(&self) -> Result<Publishers, Error> {
        let mut publishers = lock(&self.publishers).clone();
        let offered = publishers.each_ref().map(Option::is_some);
        let taken = match self.stamped {
            Some(stamped) => [!stamped, stamped],
            None => {
                let types = self.transport.subscriber_types(&self.topic);
                TYPES.map(|name| types.iter().any(|taken| taken == name))
            }
        };
        // A base that was cut off, or restarts, finds its type still on offer.
        let wanted = [taken, offered].into_iter().find(|it| it.contains(&true));
        let wanted = wanted.unwrap_or([true; 2]);
        if wanted != offered {
            for ((publisher, is_wanted), name) in publishers.iter_mut().zip(wanted).zip(TYPES) {
                if !is_wanted {
                    // `ros2 topic echo` and `ros2 bag` refuse a topic that has two types.
                    publisher.take().iter().for_each(|spare| spare.retire());
                } else if publisher.is_none() {
                    *publisher =
                        Some(self.transport.advertise(&self.topic, name, Qos::DEFAULT)?.into());
                }
            }
            let _dropped_outside_the_lock =
                std::mem::replace(&mut *lock(&self.publishers), publishers.clone());
        }
        Ok(publishers)
    }
}

/// Takes the body of a `Twist`.
impl raw::Publisher for VelocityPublisher {
    fn publish(&self, body: &[u8]) -> Result<(), Error> {
        self.publish(&cdr::from_bytes(body)?)
    }
}

/// Withdraws a command with a zero, if `ros_type` is a velocity.
pub fn velocity_stop(ros_type: &str) -> Option<StopMessage> {
    fn plain(command: &Body, _: Duration) -> Option<Body> {
        let moves = command.reader().read() != Ok(Twist::default());
        moves.then(|| Body::of(&Twist::default()).ok())?
    }

    /// A base discards what seems old, so the zero has a stamp of its own.
    fn stamped(command: &Body, now: Duration) -> Option<Body> {
        let TwistStamped { header, twist } = command.reader().read().ok()?;
        let stop = TwistStamped {
            header: Header { stamp: now.into(), ..header },
            twist: Twist::default(),
        };
        (twist != stop.twist).then(|| Body::of(&stop).ok())?
    }

    match ros_type {
        Twist::TYPE => Some(Arc::new(plain)),
        TwistStamped::TYPE => Some(Arc::new(stamped)),
        _ => None,
    }
}
