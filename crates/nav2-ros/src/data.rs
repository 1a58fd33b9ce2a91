//! Poses, goals and paths, and how entries hold them.

use std::any::Any;
use std::fmt::Debug;
use std::sync::{Arc, LazyLock, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickwood::{Json, PortValue, Query, Value};
use tickwood_msg::Interfaces;
use tickwood_nav2::Distro;
use tickwood_transport::msgs::{Header, Point, Pose, Quaternion};

use crate::{layouts, lock};

/// `geometry_msgs/msg/PoseStamped`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PoseStamped {
    /// Its time and frame.
    pub header: Header,
    /// The position and orientation.
    pub pose: Pose,
}

/// `nav_msgs/msg/Path`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Path {
    /// Its time and frame.
    pub header: Header,
    /// From the start to the end.
    pub poses: Vec<PoseStamped>,
}

/// `nav_msgs/msg/Goals`. Before Kilted, goals are a plain list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goals {
    /// Its time and frame.
    pub header: Header,
    /// In the order of the visits.
    pub goals: Vec<PoseStamped>,
}

impl PoseStamped {
    /// A pose on the ground of `frame`, without a time.
    pub fn planar(frame: &str, x: f64, y: f64, yaw: f64) -> Self {
        let (z, w) = (yaw / 2.0).sin_cos();
        let orientation = Quaternion { x: 0.0, y: 0.0, z, w };
        Self {
            header: Header { frame_id: frame.to_owned(), ..Header::default() },
            pose: Pose { position: Point { x, y, z: 0.0 }, orientation },
        }
    }

    /// As Nav2's nodes keep it on the blackboard.
    pub fn into_entry(self) -> Value {
        Stored::entry(self)
    }

    /// The distance over the ground, whatever the frames.
    pub fn distance_to(&self, other: &Self) -> f64 {
        let (from, to) = (self.pose.position, other.pose.position);
        (to.x - from.x).hypot(to.y - from.y)
    }

    /// The angle of the shortest rotation between the two orientations.
    pub(crate) fn angle_to(&self, other: &Self) -> f64 {
        let dot = |a: Quaternion, b: Quaternion| a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
        let (a, b) = (self.pose.orientation, other.pose.orientation);
        2.0 * (dot(a, b).abs() / (dot(a, a) * dot(b, b)).sqrt()).min(1.0).acos()
    }
}

impl Path {
    /// The path that an entry holds, whoever has written it.
    pub fn in_entry(value: &Value) -> Option<Arc<Self>> {
        read(value).ok()
    }

    /// As Nav2's nodes keep it on the blackboard.
    pub fn into_entry(self) -> Value {
        Stored::entry(self)
    }

    /// Its length from the pose at `start` on.
    pub fn length_from(&self, start: usize) -> f64 {
        self.poses.windows(2).skip(start).map(|pair| pair[0].distance_to(&pair[1])).sum()
    }
}

impl Goals {
    /// The goals that an entry holds, whoever has written it.
    pub fn in_entry(value: &Value) -> Option<Self> {
        read_goals(value).ok()
    }

    /// A `nav2_msgs/msg/WaypointStatus` for each goal, none of them reached.
    pub fn pending_statuses(&self) -> Value {
        let status = |(index, pose)| {
            serde_json::json!({
                "waypoint_status": 0, "waypoint_index": index, "waypoint_pose": pose,
                "error_code": 0, "error_msg": "",
            })
        };
        self.goals.iter().enumerate().map(status).collect::<Json>().into_value()
    }

    /// As the nodes of `distro` keep them on the blackboard.
    pub fn into_entry(self, distro: Distro) -> Value {
        if distro < Distro::Kilted { Stored::entry(self.goals) } else { Stored::entry(self) }
    }
}

/// What ports read from a literal, or from an entry that any node has written.
pub(crate) trait Data:
    Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    const NAME: &str;

    fn from_foreign(json: &Json) -> Result<Self, String> {
        complete(Self::NAME, json)
    }
}

/// Reads a message in any form that `tickwood_msg` takes, which include Nav2's literals.
fn complete<T: DeserializeOwned>(name: &str, json: &Json) -> Result<T, String> {
    static TYPES: LazyLock<Mutex<Interfaces>> = LazyLock::new(|| {
        let mut types = Interfaces::new([]);
        layouts::add_layouts(&mut types, Distro::Lyrical);
        Mutex::new(types)
    });
    let interface = lock(&TYPES).get(name).map_err(|why| why.to_string())?;
    let given = tickwood_msg::Value::deserialize(json).map_err(|why| why.to_string())?;
    let whole = interface.sections()[0].complete(&given).map_err(|why| why.to_string())?;
    T::deserialize(whole.to_json()).map_err(|why| why.to_string())
}

impl Data for PoseStamped {
    const NAME: &str = "geometry_msgs/msg/PoseStamped";

    fn from_foreign(json: &Json) -> Result<Self, String> {
        match json.as_str().map(Vec::<f64>::parse) {
            Some(Ok(numbers)) if let [x, y, yaw] = numbers[..] => {
                Ok(Self::planar("map", x, y, yaw))
            }
            _ => complete(Self::NAME, json),
        }
    }
}

impl Data for Path {
    const NAME: &str = "nav_msgs/msg/Path";
}

impl Data for Goals {
    const NAME: &str = "nav_msgs/msg/Goals";

    fn from_foreign(json: &Json) -> Result<Self, String> {
        let listed = |goals| Self { goals, ..Self::default() };
        match json {
            Json::Array(poses) => {
                poses.iter().map(PoseStamped::from_foreign).collect::<Result<_, _>>().map(listed)
            }
            _ => complete(Self::NAME, json).or_else(|why| {
                complete(Self::NAME, &serde_json::json!({ "goals": json })).map_err(|_| why)
            }),
        }
    }
}

/// A message on the blackboard. Ports share it instead of copying it.
#[derive(Clone, Debug)]
pub(crate) struct Stored<T>(Arc<T>);

impl<T: Clone + Debug + Serialize + Send + Sync + 'static> Stored<T> {
    pub(crate) fn entry(message: T) -> Value {
        Self::shared(Arc::new(message))
    }

    pub(crate) fn shared(message: Arc<T>) -> Value {
        Self(message).into_value()
    }
}

impl<T: Clone + Debug + Serialize + Send + Sync + 'static> PortValue for Stored<T> {
    fn parse(_: &str) -> Result<Self, String> {
        Err("expected a message".into())
    }

    fn type_name() -> String {
        "ROS message".into()
    }

    fn to_json(&self) -> Json {
        json_of(&*self.0)
    }

    /// A path has thousands of poses, so only the one that is asked for becomes JSON.
    fn query(&self, query: Query<'_>) -> Result<Value, String> {
        let message: &dyn Any = &*self.0;
        match query {
            Query::Whole => Ok(self.clone().into_value()),
            _ if let Some(Path { header, poses }) = message.downcast_ref() => {
                query_listing(header, "poses", poses, query)
            }
            _ if let Some(Goals { header, goals }) = message.downcast_ref() => {
                query_listing(header, "goals", goals, query)
            }
            _ if let Some(poses) = message.downcast_ref::<Vec<_>>() => query_poses(poses, query),
            _ => self.to_json().query(query),
        }
    }
}

fn json_of(message: &impl Serialize) -> Json {
    serde_json::to_value(message).unwrap_or_default()
}

fn query_listing(
    header: &Header,
    name: &str,
    poses: &[PoseStamped],
    query: Query<'_>,
) -> Result<Value, String> {
    query.of_fields([("header", None), (name, Some(poses))].into_iter(), |poses, rest| {
        poses.map_or_else(|| json_of(header).query(rest), |poses| query_poses(poses, rest))
    })
}

fn query_poses(poses: &[PoseStamped], query: Query<'_>) -> Result<Value, String> {
    match query {
        Query::Whole => Ok(Stored::entry(poses.to_vec())),
        _ => query.of_list(poses.len(), |at, rest| Stored(Arc::new(poses[at].clone())).query(rest)),
    }
}

pub(crate) fn read<T: Data>(value: &Value) -> Result<Arc<T>, String> {
    match value.downcast_ref::<Stored<T>>() {
        Some(stored) => Ok(stored.0.clone()),
        None => T::from_foreign(&value.to_json()).map(Arc::new),
    }
}

/// As [`read`], but as quick for the plain lists of the releases before Kilted.
pub(crate) fn read_goals(value: &Value) -> Result<Goals, String> {
    match value.downcast_ref::<Stored<Vec<PoseStamped>>>() {
        Some(list) => Ok(Goals { goals: Vec::clone(&list.0), ..Goals::default() }),
        None => read(value).map(Arc::unwrap_or_clone),
    }
}

#[cfg(test)]
mod tests {
    use tickwood::Query::{Field, Item, Length, Whole};

    use super::*;

    /// A replay has only the JSON.
    #[test]
    fn parts_are_those_of_the_json() {
        let poses: Vec<_> =
            (0..3).map(|x| PoseStamped::planar("map", x.into(), 0.0, 1.0)).collect();
        let path = Stored::entry(Path { poses: poses.clone(), ..Path::default() });
        let goals = Stored::entry(Goals { goals: poses.clone(), ..Goals::default() });
        let last_x = Item(-1, &Field("pose", &Field("position", &Field("x", &Whole))));
        let list = Stored::entry(poses);
        assert_eq!(path.query(Field("poses", &last_x)), Ok(Value::Real(2.0)));
        for value in [path, goals, list] {
            for inner in [Whole, Length, Query::Items, last_x, Item(0, &Whole), Item(3, &Whole)] {
                for query in ["header", "poses", "goals"]
                    .map(|it| Field(it, &inner))
                    .into_iter()
                    .chain([inner])
                {
                    let json = |part: Result<Value, String>| part.ok().map(|it| it.to_json());
                    assert_eq!(json(value.query(query)), json(value.to_json().query(query)));
                }
            }
        }
    }
}
