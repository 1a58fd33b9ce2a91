//! The auction, against performers that keep PlanSys2's rules and have its faults.

use std::time::Duration;

use fastrand::Rng;
use tickwood_action::hub::{ActionExecution, ActionPerformerStatus as Heartbeat, Kind};
use tickwood_plan::{Auction, Debrief, Outcome, Patience, Performers, Report, Step, StepId};
use tickwood_transport::{Bus, Inbox, Publisher, Qos};

use crate::{ONE_BY_ONE, ROOMS, TWO_ROBOTS, assert_sound, execute, ms, task};

const QOS: Qos = Qos::DEFAULT.with_depth(10_000);

/// A performer of `move`. Its bids never expire, and it gives no feedback unless `chatty`.
struct Mover {
    name: String,
    robot: Option<&'static str>,
    takes: Duration,
    fails: bool,
    chatty: bool,
    ignores_cancel: bool,
    /// Does and hears nothing in this period.
    frozen: std::ops::Range<Duration>,
    restarts_at: Option<Duration>,
    committed: bool,
    job: Option<(Vec<String>, Duration)>,
    next_beat: Duration,
    /// The arguments of each activation.
    runs: Vec<String>,
    inbox: Inbox<ActionExecution>,
}

impl Mover {
    fn step(
        &mut self,
        now: Duration,
        hub: &Publisher<ActionExecution>,
        beats: &Publisher<Heartbeat>,
    ) {
        if self.frozen.contains(&now) {
            self.inbox.take_latest();
            return;
        }
        if self.restarts_at.take_if(|at| *at <= now).is_some() {
            self.job = None;
        }
        let (name, success) = (self.name.clone(), !self.fails);
        let send = |kind, arguments: &[String]| {
            let message = ActionExecution::new(kind, &name, "move", arguments);
            let status = "wheel off".into();
            hub.publish(&ActionExecution { success, status, ..message }).unwrap();
        };
        if let Some((arguments, _)) = self.job.take_if(|(_, end)| *end <= now) {
            send(Kind::Finish, &arguments);
        }
        if now >= self.next_beat {
            self.next_beat = now + Heartbeat::PERIOD;
            let heartbeat = Heartbeat {
                status_stamp: (0, 0),
                state: if self.job.is_some() { Heartbeat::RUNNING } else { Heartbeat::READY },
                action: "move".into(),
                specialized_arguments: Vec::new(),
                node_name: name.clone(),
            };
            match &self.job {
                Some((arguments, _)) if self.chatty => send(Kind::Feedback, arguments),
                _ => beats.publish(&heartbeat).unwrap(),
            }
        }
        while let Some(ActionExecution { kind, node_id, arguments, .. }) = self.inbox.take() {
            let suits = self.robot.is_none_or(|robot| arguments[0] == robot);
            match (kind, node_id == name) {
                (Kind::Request, _) if suits && self.job.is_none() && !self.committed => {
                    self.committed = true;
                    send(Kind::Response, &arguments);
                }
                (Kind::Confirm, true) if self.committed && self.job.is_none() => {
                    self.committed = false;
                    self.runs.push(arguments.join(" "));
                    self.job = Some((arguments, now + self.takes));
                }
                (Kind::Reject, true) => self.committed = false,
                (Kind::Cancel, true) if !self.ignores_cancel => self.job = None,
                _ => {}
            }
        }
    }
}

/// The auction, with its performers stepped on the same virtual clock.
struct Fleet {
    auction: Auction,
    movers: Vec<Mover>,
    hub: Publisher<ActionExecution>,
    beats: Publisher<Heartbeat>,
    /// If set, each performer is late by a random number of polls.
    lag: Option<Rng>,
}

impl Fleet {
    fn of(count: usize) -> Self {
        let bus = Bus::local();
        let mover = |index| Mover {
            name: format!("mover{index}"),
            robot: None,
            takes: ms(5000),
            fails: false,
            chatty: false,
            ignores_cancel: false,
            frozen: ms(0)..ms(0),
            restarts_at: None,
            committed: false,
            job: None,
            next_beat: ms(0),
            runs: Vec::new(),
            inbox: bus.inbox(ActionExecution::TOPIC, QOS).unwrap(),
        };
        Self {
            auction: Auction::new("executor", &bus, Patience::default()).unwrap(),
            movers: (0..count).map(mover).collect(),
            hub: bus.publisher(ActionExecution::TOPIC, QOS).unwrap(),
            beats: bus.publisher(Heartbeat::TOPIC, QOS).unwrap(),
            lag: None,
        }
    }

    fn run(&mut self, replans: usize) -> Debrief {
        execute(&task(ROOMS, TWO_ROBOTS), ONE_BY_ONE, replans, self)
    }

    fn runs(&self) -> Vec<&str> {
        let mut runs = Vec::from_iter(self.movers.iter().flat_map(|m| &m.runs).map(String::as_str));
        runs.sort_unstable();
        runs
    }

    fn is_free(&self) -> bool {
        self.movers.iter().all(|mover| !mover.committed && mover.job.is_none())
    }
}

impl Performers for Fleet {
    fn claim(&mut self, id: StepId, step: &Step, now: Duration) -> bool {
        self.auction.claim(id, step, now)
    }

    fn start(&mut self, id: StepId, step: &Step, now: Duration) {
        self.auction.start(id, step, now);
    }

    fn cancel(&mut self, id: StepId, now: Duration) {
        self.auction.cancel(id, now);
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        for mover in &mut self.movers {
            if self.lag.as_mut().is_none_or(|random| random.u8(..3) == 0) {
                mover.step(now, &self.hub, &self.beats);
            }
        }
        self.auction.poll(now, reports);
    }

    fn next_poll(&self) -> Option<Duration> {
        self.auction.next_poll()
    }

    fn is_stopping(&self) -> bool {
        self.auction.is_stopping()
    }
}

const EACH_ONCE: [&str; 3] = ["r1 a b", "r1 b c", "r2 a b"];

fn failure(debrief: &Debrief) -> String {
    debrief.result.as_ref().unwrap_err().to_string()
}

#[test]
fn each_step_goes_to_one_bidder_and_the_others_are_released() {
    let mut fleet = Fleet::of(5);
    let debrief = fleet.run(0);
    assert_sound(&task(ROOMS, TWO_ROBOTS), &debrief);
    assert!(debrief.schedule.makespan() < ms(10_050), "{}", debrief.schedule);
    assert!(debrief.schedule.records().iter().all(|record| record.performer.is_some()));
    assert!(fleet.runs() == EACH_ONCE && fleet.is_free());
}

#[test]
fn steps_queue_for_a_busy_performer_beyond_the_bid_limit() {
    let mut fleet = Fleet::of(1);
    fleet.movers[0].takes = ms(40_000);
    let debrief = fleet.run(0);
    assert_sound(&task(ROOMS, TWO_ROBOTS), &debrief);
    assert!(debrief.schedule.makespan() < ms(120_100), "{}", debrief.schedule);
}

#[test]
fn a_step_that_nobody_bids_for_fails() {
    let mut fleet = Fleet::of(1);
    fleet.movers[0].robot = Some("r1");
    let error = failure(&fleet.run(0));
    assert_eq!(error, "step 3, (move r2 a b), failed: no performer of `move` bid within 30s");
}

#[test]
fn a_performer_that_awaits_the_answer_to_a_lost_bid_is_released() {
    let mut fleet = Fleet::of(1);
    fleet.movers[0].committed = true;
    assert_sound(&task(ROOMS, TWO_ROBOTS), &fleet.run(0));
}

#[test]
fn a_failure_with_no_progress_is_not_auctioned_again() {
    let mut fleet = Fleet::of(3);
    (fleet.movers[0].fails, fleet.movers[0].takes) = (true, ms(1000));
    let debrief = fleet.run(0);
    assert!(failure(&debrief).ends_with("failed: mover0 reports failure: wheel off"));
    assert!(fleet.runs() == ["r1 a b", "r2 a b"] && fleet.is_free());
}

#[test]
fn feedback_alone_is_a_sign_of_life() {
    let mut fleet = Fleet::of(1);
    (fleet.movers[0].chatty, fleet.movers[0].takes) = (true, ms(8000));
    assert_sound(&task(ROOMS, TWO_ROBOTS), &fleet.run(0));
}

#[test]
fn a_dead_or_restarted_performer_fails_its_step() {
    for restarts in [false, true] {
        let mut fleet = Fleet::of(2);
        match restarts {
            true => fleet.movers[0].restarts_at = Some(ms(2500)),
            false => fleet.movers[0].frozen = ms(2500)..Duration::MAX,
        }
        assert_eq!(
            failure(&fleet.run(0)),
            "step 1, (move r1 a b), failed: mover0 has shown no sign of work for 5s"
        );
        assert_eq!(fleet.runs(), ["r1 a b", "r2 a b"]);
    }
}

#[test]
fn a_new_plan_does_without_a_dead_performer() {
    let mut fleet = Fleet::of(2);
    fleet.movers[0].frozen = ms(2500)..Duration::MAX;
    assert_sound(&task(ROOMS, TWO_ROBOTS), &fleet.run(1));
    assert_eq!(fleet.movers[1].runs, ["r2 a b", "r1 a b", "r1 b c"]);
}

#[test]
fn a_performer_that_missed_its_cancellation_is_stopped_when_it_is_heard_again() {
    for chatty in [false, true] {
        let mut fleet = Fleet::of(2);
        let mover = &mut fleet.movers[0];
        (mover.frozen, mover.takes, mover.chatty) = (ms(2500)..ms(14_000), ms(900_000), chatty);
        assert_sound(&task(ROOMS, TWO_ROBOTS), &fleet.run(1));
        assert!(fleet.is_free());
    }
}

#[test]
fn a_step_that_outruns_its_cancellation_counts_and_is_not_repeated() {
    let mut fleet = Fleet::of(2);
    (fleet.movers[0].robot, fleet.movers[0].ignores_cancel) = (Some("r1"), true);
    (fleet.movers[1].fails, fleet.movers[1].takes) = (true, ms(4000));
    let debrief = fleet.run(1);
    assert!(debrief.state.holds("(at r1 c)"), "{}", debrief.schedule);
    let first = debrief.schedule.records().iter().find(|r| r.step.call.arguments()[0] == "r1");
    assert_eq!(first.unwrap().outcome, Outcome::Succeeded);
    assert_eq!(fleet.runs().iter().filter(|run| **run == "r1 a b").count(), 1);
}

#[test]
fn a_step_that_will_not_stop_is_not_given_to_another_performer() {
    let mut fleet = Fleet::of(3);
    (fleet.movers[0].takes, fleet.movers[0].ignores_cancel) = (ms(900_000), true);
    (fleet.movers[1].fails, fleet.movers[1].takes) = (true, ms(1000));
    fleet.movers[1].frozen = ms(1100)..Duration::MAX;
    assert!(failure(&fleet.run(1)).ends_with("mover0 has not stopped its earlier run"));
    assert_eq!(fleet.runs().iter().filter(|run| **run == "r1 a b").count(), 1);
}

#[test]
fn a_stall_of_the_executor_is_not_blamed_on_a_performer() {
    struct Stalling(Fleet, Duration);
    impl Performers for Stalling {
        fn claim(&mut self, id: StepId, step: &Step, now: Duration) -> bool {
            self.0.claim(id, step, now)
        }
        fn start(&mut self, id: StepId, step: &Step, now: Duration) {
            self.0.start(id, step, now);
        }
        fn cancel(&mut self, id: StepId, now: Duration) {
            self.0.cancel(id, now);
        }
        fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
            // What was sent during the stall has not been received yet.
            match now == self.1 {
                true => self.0.auction.poll(now, reports),
                false => self.0.poll(now, reports),
            }
        }
        fn next_poll(&self) -> Option<Duration> {
            self.0.next_poll().map(|at| if at == ms(1000) { self.1 } else { at })
        }
    }
    let task = task(ROOMS, TWO_ROBOTS);
    assert_sound(&task, &execute(&task, ONE_BY_ONE, 0, &mut Stalling(Fleet::of(2), ms(60_000))));
}

#[test]
fn under_random_delays_each_step_runs_exactly_once() {
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let mut fleet = Fleet::of(random.usize(1..6));
        fleet.movers.iter_mut().for_each(|mover| mover.takes = ms(random.u64(0..300)));
        fleet.lag = Some(random);
        assert_sound(&task(ROOMS, TWO_ROBOTS), &fleet.run(0));
        assert!(fleet.runs() == EACH_ONCE && fleet.is_free(), "seed {seed}: {:?}", fleet.runs());
    }
}
