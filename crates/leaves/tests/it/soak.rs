//! Many goals, with seeded halts, timeouts and server delays.

use tickwood::{Status, Tree};
use tickwood_transport::action::{ActiveGoal, GoalRequest};

use crate::Count;
use crate::rig::{GOOD, Rig, tick};

struct Soak {
    rig: Rig,
    tree: Tree,
    random: fastrand::Rng,
    undecided: Vec<GoalRequest<Count>>,
    running: Vec<ActiveGoal<Count>>,
    goals: usize,
    late_acceptances: usize,
    successes: usize,
}

impl Soak {
    /// The server gets round to each thing with some chance. Goals end unasked only if `may_end`.
    fn serve(&mut self, may_end: bool) {
        while let Some(request) = self.rig.request() {
            self.goals += 1;
            self.undecided.push(request);
        }
        if let Some(request) = self.undecided.pop_if(|_| self.random.u8(..4) == 0)
            && self.random.u8(..10) > 0
        {
            let goal = request.accept();
            self.late_acceptances += usize::from(goal.is_cancel_requested());
            self.running.push(goal);
        }
        if let Some(goal) = self.running.pop() {
            match self.random.u8(..12) {
                0..3 if goal.is_cancel_requested() => goal.canceled(&GOOD),
                3 if may_end => goal.succeed(&GOOD),
                4 if may_end => goal.abort(&GOOD),
                _ => self.running.push(goal),
            }
        }
    }

    fn run_until(&mut self, goals: usize) {
        while self.goals < goals {
            self.rig.advance(10);
            self.successes += usize::from(tick(&mut self.tree) == Status::Success);
            if self.random.u8(..10) == 0 {
                self.tree.halt().unwrap();
            }
            let wanted = self.running.iter().filter(|goal| !goal.is_cancel_requested()).count();
            assert!(
                wanted <= usize::from(self.tree.status() == Status::Running),
                "a goal outlived its node"
            );
            self.serve(true);
            assert!(
                self.running.len() + self.undecided.len() <= 1,
                "a goal was sent to a busy server"
            );
        }
    }
}

#[test]
fn a_thousand_goals_leave_none_running_and_no_memory_behind() {
    let rig = Rig::new();
    let mut soak = Soak {
        tree: rig.tree(r#"<Act server_timeout="60" result_timeout="120"/>"#),
        rig,
        random: fastrand::Rng::with_seed(4),
        undecided: Vec::new(),
        running: Vec::new(),
        goals: 0,
        late_acceptances: 0,
        successes: 0,
    };
    soak.run_until(100);
    let growth = allocation_counter::measure(|| soak.run_until(1000)).bytes_current;
    soak.tree.halt().unwrap();
    (0..200).for_each(|_| soak.serve(false));
    assert!(soak.running.is_empty() && soak.undecided.is_empty());
    assert_eq!(soak.rig.bus.unconfirmed(), []);
    assert!(soak.late_acceptances > 100 && soak.successes > 100);
    // Less than keeping the ID of each goal would take.
    assert!(growth < 900 * 16, "memory grew by {growth} bytes");
    println!("memory grew by {growth} bytes");
}
