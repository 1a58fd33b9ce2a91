<root BTCPP_format="4" main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <Sequence>
      <Timeout msec="200" _onFailure="late := true">
        <Sleep msec="20"/>
      </Timeout>
      <SubTree ID="Fetch" item="{item}"/>
      <ForceSuccess>
        <Timeout msec="100">
          <FollowPath path_index="{move_index}"/>
        </Timeout>
      </ForceSuccess>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Fetch">
    <RetryUntilSuccessful num_attempts="2">
      <Grip item="{item}"/>
    </RetryUntilSuccessful>
  </BehaviorTree>
</root>
