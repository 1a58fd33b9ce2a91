<!-- (move ROBOT FROM TO): arg1 and arg2 choose one of the paths in ../path/trajectory. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Move">
    <Sequence>
      <Script code="route := arg1 .. ' to ' .. arg2"/>
      <Switch3 variable="{route}" case_1="depot to lab" case_2="lab to office" case_3="office to depot">
        <FollowPath path_index="0"/>
        <FollowPath path_index="1"/>
        <FollowPath path_index="2"/>
        <AlwaysFailure name="no such route"/>
      </Switch3>
    </Sequence>
  </BehaviorTree>
</root>
