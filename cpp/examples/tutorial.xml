<root BTCPP_format="4">
  <BehaviorTree ID="Approach">
    <Sequence>
      <SetBlackboardEntry key="goal" value="3;4"/>
      <ComputeDistance pose_a="0;0" pose_b="{goal}" distance="{distance}"/>
      <Script code="speed := distance / 10"/>
      <PublishVelocity linear_x="{speed}"/>
      <Sleep msec="10000"/>
      <PublishVelocity/>
    </Sequence>
  </BehaviorTree>
</root>
