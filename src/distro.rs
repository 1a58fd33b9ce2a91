//! The option that names the ROS 2 release.

use tickwood_nav2::Distro;

#[derive(clap::Args)]
pub(crate) struct DistroOption {
    /// Follow Nav2's rules of this release: humble, jazzy, kilted or lyrical [default: ROS_DISTRO]
    #[arg(long, value_name = "NAME")]
    pub(crate) distro: Option<Distro>,
}
