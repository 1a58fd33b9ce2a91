<root BTCPP_format="4">
  <BehaviorTree ID="Climb">
    <Sequence>
      <SetMapArea area="ground"/>
      <SetLocalizationMode mode="ransac"/>
      <FollowPath path_index="0"/>
      <!-- The ramp is on neither map. -->
      <SetLocalizationMode mode="odom_only"/>
      <FollowPath path_index="1"/>
      <SetMapArea area="level_1"/>
      <SetLocalizationMode mode="ransac"/>
      <Announce data="upstairs"/>
    </Sequence>
  </BehaviorTree>
</root>
