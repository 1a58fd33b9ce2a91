<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <FollowPath name="to_shelf" path_index="0"/>
      <FollowPath name="to_home" path_index="1"/>
    </Sequence>
  </BehaviorTree>
</root>
